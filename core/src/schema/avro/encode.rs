//! Encodes JSON values as Avro. Nothing is dropped, and only a `float`'s fraction is rounded.

use serde_json::{Map, Value as Json};

use super::logical::Logical;
use super::types::{Field, Kind, Type, short_name};
use crate::limits::{MAX_EMPTY_VALUES, MAX_VALUE_DEPTH};
use crate::schema::ValueError;
use crate::schema::error::Step;
use crate::schema::value::{
    decimal, parse_base64, parse_float, parse_float32, parse_integer, parse_uuid,
};
use crate::wire::varint;

type Encoding = Result<(), ValueError>;

/// The ways in which JSON stands for Avro.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Dialect {
    /// As values are shown: bare unions, base64, and logical types as text.
    Shown,
    /// The same, with decimals in base64, as Connect's JsonConverter writes them.
    Connect,
    /// Avro's JSON encoding: wrapped unions, a code point for each byte, and base types.
    AvroJson,
    /// A default in a schema: the same, with bare unions.
    Default,
}

impl Dialect {
    fn is_shown(self) -> bool {
        matches!(self, Self::Shown | Self::Connect)
    }
}

/// Unions are tried branch by branch and defaults nest, either of which can take exponential time.
const STEPS_PER_VALUE: usize = 256;

pub fn encode(of: Type<'_>, value: &Json, dialect: Dialect) -> Result<Vec<u8>, ValueError> {
    let steps_left = count_values(value, 0).saturating_mul(STEPS_PER_VALUE) + MAX_EMPTY_VALUES;
    let mut encoder = Encoder { out: Vec::new(), dialect, steps_left };
    encoder.value(of, value, 0)?;
    Ok(encoder.out)
}

fn count_values(value: &Json, depth: usize) -> usize {
    let count = |part| count_values(part, depth + 1);
    1 + match value {
        _ if depth > MAX_VALUE_DEPTH => 0,
        Json::Array(items) => items.iter().map(count).sum(),
        Json::Object(members) => members.values().map(count).sum(),
        _ => 0,
    }
}

struct Encoder {
    out: Vec<u8>,
    dialect: Dialect,
    steps_left: usize,
}

impl Encoder {
    fn value(&mut self, of: Type<'_>, value: &Json, depth: usize) -> Encoding {
        let left = self.steps_left.checked_sub(1);
        self.steps_left = left.ok_or_else(|| ValueError::new("the schema takes too many steps"))?;
        let logical = of.logical().filter(|_| self.dialect.is_shown());
        match (of.kind(), value) {
            (Kind::Union(branches), _) if self.dialect == Dialect::AvroJson => {
                self.wrapped_union(of, branches, value, depth)
            }
            (Kind::Union(branches), _) => self.bare_union(of, branches, value, depth),
            (_, Json::Array(_) | Json::Object(_)) if depth >= MAX_VALUE_DEPTH => {
                Err(ValueError::too_deep())
            }
            (Kind::Record { fields, .. }, Json::Object(members)) => {
                self.record(of, fields, members, depth + 1)
            }
            (Kind::Array(items), Json::Array(values)) => {
                self.block(values.iter().enumerate(), |this, (index, value)| {
                    let result = this.value(of.part(*items), value, depth + 1);
                    result.map_err(|error| error.within(Step::Item(index)))
                })
            }
            (Kind::Map(values), Json::Object(members)) => {
                self.block(members.iter(), |this, (key, value)| {
                    this.prefixed(key.as_bytes());
                    let result = this.value(of.part(*values), value, depth + 1);
                    result.map_err(|error| error.within(Step::Key(key)))
                })
            }
            _ => self
                .scalar(of.kind(), logical, value)
                .ok_or_else(|| ValueError::expected(describe(of, logical), value)),
        }
    }

    fn scalar(&mut self, kind: &Kind, logical: Option<Logical>, value: &Json) -> Option<()> {
        let integer = || match (logical, value.as_str()) {
            (Some(Logical::Temporal { meaning, .. }), Some(text)) => meaning.parse(text),
            _ => parse_integer(value),
        };
        match kind {
            Kind::Null => value.as_null()?,
            Kind::Boolean => self.out.push(value.as_bool()?.into()),
            Kind::Int => self.long(i32::try_from(integer()?).ok()?.into()),
            Kind::Long => self.long(integer()?.try_into().ok()?),
            Kind::Float => self.out.extend(parse_float32(value)?.to_le_bytes()),
            Kind::Double => self.out.extend(parse_float(value)?.to_le_bytes()),
            Kind::String => self.prefixed(value.as_str()?.as_bytes()),
            Kind::Bytes => self.prefixed(&self.bytes(logical, value)?),
            Kind::Fixed { size, .. } => {
                let bytes = self.bytes(logical, value)?;
                let padding = size.checked_sub(bytes.len())?;
                if padding > 0 {
                    // Only a decimal is padded, with its sign.
                    logical.filter(|_| decimal::is_within_limit(*size, 0))?;
                    let sign = (*bytes.first()? as i8 >> 7) as u8;
                    self.out.extend(std::iter::repeat_n(sign, padding));
                }
                self.out.extend(bytes);
            }
            Kind::Enum { symbols, .. } => {
                self.long(symbols.iter().position(|symbol| value == symbol)? as i64);
            }
            _ => {
                logical.filter(|&logical| logical == Logical::VariableScaleDecimal)?;
                let parsed = parse_decimal(value, None)?;
                self.long(parsed.scale.into());
                self.prefixed(&parsed.unscaled);
            }
        }
        Some(())
    }

    fn bytes(&self, logical: Option<Logical>, value: &Json) -> Option<Vec<u8>> {
        match logical {
            Some(Logical::Decimal { .. }) if self.dialect == Dialect::Connect => {
                parse_base64(value.as_str()?)
            }
            Some(Logical::Decimal { precision, scale }) => {
                let parsed = parse_decimal(value, Some(scale))?;
                (parsed.precision <= precision).then_some(parsed.unscaled)
            }
            Some(_) => parse_uuid(value.as_str()?).map(Vec::from),
            None if self.dialect.is_shown() => parse_base64(value.as_str()?),
            None => value.as_str()?.chars().map(|c| u8::try_from(c).ok()).collect(),
        }
    }

    fn long(&mut self, number: i64) {
        varint::write(&mut self.out, number);
    }

    fn prefixed(&mut self, bytes: &[u8]) {
        self.long(bytes.len() as i64);
        self.out.extend_from_slice(bytes);
    }

    fn block<T>(
        &mut self,
        mut items: impl ExactSizeIterator<Item = T>,
        mut write: impl FnMut(&mut Self, T) -> Encoding,
    ) -> Encoding {
        if items.len() > 0 {
            self.long(items.len() as i64);
        }
        items.try_for_each(|item| write(self, item))?;
        self.long(0);
        Ok(())
    }

    fn record(
        &mut self,
        of: Type<'_>,
        fields: &[Field],
        members: &Map<String, Json>,
        depth: usize,
    ) -> Encoding {
        if count_present(fields, members) < members.len() {
            let mut keys = members.keys();
            let stranger = keys.find(|key| fields.iter().all(|field| field.name != **key));
            let error = ValueError::new(format_args!("`{}` has no such field", of.name()));
            return Err(error.within(Step::Field(stranger.map_or("", String::as_str))));
        }
        for field in fields {
            let (dialect, of) = (self.dialect, of.part(field.type_index));
            let result = match (members.get(&field.name), &field.default) {
                (Some(value), _) => self.value(of, value, depth),
                (None, Some(default)) => {
                    self.dialect = Dialect::Default;
                    self.value(of, default, depth)
                }
                (None, None) => Err(ValueError::new("a field without a default is missing")),
            };
            self.dialect = dialect;
            result.map_err(|error| error.within(Step::Field(&field.name)))?;
        }
        Ok(())
    }

    fn wrapped_union(
        &mut self,
        of: Type<'_>,
        branches: &[usize],
        value: &Json,
        depth: usize,
    ) -> Encoding {
        let error =
            || ValueError::expected(format_args!("{} in a wrapper", describe(of, None)), value);
        let (name, value) = match value {
            Json::Null => ("null", value),
            Json::Object(members) if members.len() == 1 => members
                .iter()
                .next()
                .map(|(name, value)| (name.as_str(), value))
                .ok_or_else(error)?,
            _ => return Err(error()),
        };
        let names = || branches.iter().map(|&branch| of.part(branch).name());
        let index = names().position(|own| own == name);
        let index = index.or_else(|| names().position(|own| short_name(own) == name));
        let index = index.ok_or_else(error)?;
        self.long(index as i64);
        self.value(of.part(branches[index]), value, depth)
    }

    fn bare_union(
        &mut self,
        of: Type<'_>,
        branches: &[usize],
        value: &Json,
        depth: usize,
    ) -> Encoding {
        let mut order = Vec::from_iter(branches.iter().map(|&branch| of.part(branch)).enumerate());
        if self.dialect.is_shown() {
            order.sort_by_key(|&(_, branch)| reluctance(branch, value));
        }
        let (start, mut deepest) = (self.out.len(), None::<ValueError>);
        for (index, branch) in order {
            self.long(index as i64);
            let Err(error) = self.value(branch, value, depth) else { return Ok(()) };
            self.out.truncate(start);
            if self.steps_left == 0
                || error.path.len() > deepest.as_ref().map_or(0, |e| e.path.len())
            {
                deepest = Some(error);
            }
        }
        Err(deepest.unwrap_or_else(|| ValueError::expected(describe(of, None), value)))
    }
}

/// Orders the branches of a union, so that the first to take a value also gives it back unchanged.
fn reluctance(branch: Type<'_>, value: &Json) -> u8 {
    let survives_narrowing = |number: f64| f64::from(number as f32) == number;
    match (branch.kind(), value) {
        (Kind::Null, Json::Null) | (Kind::Enum { .. }, Json::String(_)) => 0,
        (Kind::Record { fields, .. }, Json::Object(members)) => {
            if count_present(fields, members) == fields.len() { 0 } else { 3 }
        }
        (Kind::Int | Kind::Long, Json::Number(number)) if !number.is_f64() => {
            u8::from(branch.logical().is_some())
        }
        (Kind::Float, Json::Number(number)) if !number.as_f64().is_some_and(survives_narrowing) => {
            3
        }
        (Kind::Float | Kind::Double | Kind::String | Kind::Map(_) | Kind::Array(_), _) => 2,
        (Kind::Int | Kind::Long, Json::String(_)) => 1,
        // Much text happens to be base64.
        (Kind::Bytes | Kind::Fixed { .. }, _) if branch.logical().is_none() => 5,
        _ => 4,
    }
}

fn count_present(fields: &[Field], members: &Map<String, Json>) -> usize {
    fields.iter().filter(|field| members.contains_key(&field.name)).count()
}

fn parse_decimal(value: &Json, scale: Option<i32>) -> Option<decimal::Parsed> {
    match value {
        Json::Number(number) => decimal::parse(&number.to_string(), scale),
        _ => decimal::parse(value.as_str()?, scale),
    }
}

fn describe(of: Type<'_>, logical: Option<Logical>) -> String {
    match (of.kind(), logical) {
        (Kind::Union(branches), _) => {
            let parts = branches.iter().map(|&branch| of.part(branch));
            Vec::from_iter(parts.map(|part| describe(part, part.logical()))).join(" or ")
        }
        (_, Some(Logical::Decimal { precision: usize::MAX, scale })) => {
            format!("decimal(_, {scale})")
        }
        (_, Some(Logical::Decimal { precision, scale })) => {
            format!("decimal({precision}, {scale})")
        }
        (_, Some(Logical::Temporal { meaning, .. })) => {
            let mut example = Vec::new();
            meaning.value(0).write_json(&mut example);
            format!("a number or text like {}", String::from_utf8_lossy(&example))
        }
        (Kind::Enum { .. }, _) => format!("a symbol of `{}`", of.name()),
        (Kind::Fixed { size, .. }, None) => format!("{size} bytes"),
        _ => of.name().into(),
    }
}
