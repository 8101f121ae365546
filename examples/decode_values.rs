//! Prints the last ten values as JSON, going on past damage: `decode_values INPUT [SCHEMAS]...`.

use recordscope::{DecodeOptions, Filter, OpenOptions, Part, SchemaSources};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let mut args = std::env::args_os().skip(1);
    let path = args.next().ok_or("give an input, and its schemas' folder or registry")?;
    let schemas = SchemaSources { places: args.map(Into::into).collect(), ..Default::default() };
    let (decoding, warnings) = schemas.load(DecodeOptions::default())?;
    let input = recordscope::open_with(path, &OpenOptions { decoding, ..Default::default() })?;

    let last_ten = Filter { tail: Some(10), ..Default::default() };
    let mut records = input.records_where(&last_ten).skip_damage();
    for record in &mut records {
        match record?.decode(Part::Value) {
            Ok(json) => println!("{}", json.as_deref().unwrap_or("(no known format)")),
            Err(recordscope::Error::Damage(finding)) => eprintln!("{finding}"),
            Err(other) => return Err(other.into()),
        }
    }
    for finding in warnings.iter().chain(&records.findings()) {
        eprintln!("{finding}");
    }
    Ok(())
}
