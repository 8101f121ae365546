//! Framed Avro payloads to a typed Arrow table, against `arrow-avro`.

use anyhow::{Context, Result, ensure};
use arrow_array::cast::AsArray;
use arrow_array::{Array, BinaryArray, RecordBatch};
use arrow_avro::reader::ReaderBuilder;
use arrow_avro::schema::{AvroSchema, Fingerprint, FingerprintAlgorithm, SchemaStore};
use recordscope_core::api::Input;
use recordscope_core::log::Polled;
use recordscope_core::payload::Decoding;
use recordscope_core::table::TableOptions;

use crate::measure::{Table, Target};
use crate::orders::{self, AVRO_SCHEMA};

/// As many as our chunks have.
const CHUNK_ROWS: usize = 65_536;

pub(crate) fn run(table: &Table) -> Result<()> {
    let payloads = orders::avro(&apache_avro::Schema::parse_str(AVRO_SCHEMA)?)?;
    let (column, decoding) = (BinaryArray::from_iter_values(payloads), orders::decoding()?);
    let [our_rows, their_rows] = [ours(&column, &decoding)?, theirs(&column)?];
    let amounts = |rows: &[RecordBatch], of: fn(&RecordBatch) -> &dyn Array| {
        let numbers = |it| of(it).as_primitive::<arrow_array::types::Float64Type>().values();
        Vec::from_iter(rows.iter().flat_map(numbers).copied())
    };
    let are_alike = amounts(&our_rows, |it| &it["value"].as_struct()["amount"])
        == amounts(&their_rows, |it| &it["amount"]);
    ensure!(are_alike, "arrow-avro disagrees");
    let [our_time, their_time] = table
        .race([&mut || _ = ours(&column, &decoding).unwrap(), &mut || {
            _ = theirs(&column).unwrap()
        }]);
    table.compare(
        "Rust, Avro column to table",
        our_time,
        "arrow-avro",
        their_time,
        Target::Faster(2.0),
    );
    Ok(())
}

fn ours(column: &BinaryArray, decoding: &Decoding) -> Result<Vec<RecordBatch>> {
    let mut payloads = Polled::default();
    payloads.extend_with_payloads(false, column.iter())?;
    let options = TableOptions { columns: Some(vec!["value".into()]), ..Default::default() };
    let input = Input::of_log(payloads.into_log(Vec::new()), decoding.clone());
    let (_, chunks) =
        input.table(&Default::default(), options)?.collect()?.finish()?.context("no rows")?;
    Ok(chunks.into_iter().filter_map(|it| it.rows).collect())
}

/// It reads the frames itself, from the column's one buffer.
fn theirs(column: &BinaryArray) -> Result<Vec<RecordBatch>> {
    let mut store = SchemaStore::new_with_type(FingerprintAlgorithm::Id);
    store.set(Fingerprint::Id(1), AvroSchema::new(AVRO_SCHEMA.into()))?;
    let builder = ReaderBuilder::new().with_batch_size(CHUNK_ROWS).with_writer_schema_store(store);
    let (mut decoder, mut rest, mut rows) =
        (builder.build_decoder()?, column.value_data(), Vec::new());
    while !rest.is_empty() {
        rest = &rest[decoder.decode(rest)?..];
        rows.extend(decoder.flush()?);
    }
    Ok(rows)
}
