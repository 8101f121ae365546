//! Encodes values as Avro. Nothing is dropped, and only a `float`'s fraction and a host's clock are
//! rounded.

use std::borrow::Cow;

use super::logical::{Logical, parse_duration};
use super::types::{Field, Kind, Type, short_name};
use crate::limits::{MAX_EMPTY_VALUES, MAX_VALUE_DEPTH};
use crate::schema::datum::{each_item, parse_json, stranger};
use crate::schema::error::Step;
use crate::schema::value::{decimal, parse_base64, parse_uuid, uuid_text};
use crate::schema::{Datum, Encoding, Seen, ValueError};
use crate::wire::varint;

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

/// Appends `value`. After an error, `out` has a part of it.
pub fn encode<D: Datum>(of: Type<'_>, value: &D, dialect: Dialect, out: &mut Vec<u8>) -> Encoding {
    let (start, mut encoder) = (out.len(), Encoder { out, dialect, steps_left: MAX_EMPTY_VALUES });
    let first = encoder.value(of, value, 0);
    if first.is_ok() || encoder.steps_left > 0 {
        return first;
    }
    // Only a large value is worth counting.
    count_values(value, 0, &mut encoder.steps_left)?;
    encoder.steps_left = encoder.steps_left.saturating_mul(STEPS_PER_VALUE) + MAX_EMPTY_VALUES;
    encoder.out.truncate(start);
    encoder.value(of, value, 0)
}

fn count_values<D: Datum>(value: &D, depth: usize, count: &mut usize) -> Encoding {
    *count += 1;
    match value.seen() {
        _ if depth > MAX_VALUE_DEPTH => Err(ValueError::too_deep()),
        Seen::List(length) => each_item(value, length, |it| count_values(it, depth + 1, count)),
        Seen::Object(_) => value.members(&mut |_, it| count_values(it, depth + 1, count)),
        _ => Ok(()),
    }
}

struct Encoder<'a> {
    out: &'a mut Vec<u8>,
    dialect: Dialect,
    steps_left: usize,
}

impl Encoder<'_> {
    fn value<D: Datum>(&mut self, of: Type<'_>, value: &D, depth: usize) -> Encoding {
        let left = self.steps_left.checked_sub(1);
        self.steps_left = left.ok_or_else(|| ValueError::new("the schema takes too many steps"))?;
        if D::IS_CELL
            && let Some(done) = self.branch_of_cell(of, value, depth)
        {
            return done;
        }
        let (logical, seen) = (of.logical().filter(|_| self.dialect.is_shown()), value.seen());
        match (of.kind(), &seen) {
            (Kind::Union(branches), _) if self.dialect == Dialect::AvroJson => {
                self.wrapped_union(of, branches, value, depth)
            }
            (Kind::Union(branches), _) => self.bare_union(of, branches, value, depth),
            (_, Seen::List(_) | Seen::Object(_)) if depth >= MAX_VALUE_DEPTH => {
                Err(ValueError::too_deep())
            }
            (Kind::Record { fields, .. }, &Seen::Object(length)) => {
                self.record(of, fields, (value, length), depth + 1)
            }
            (Kind::Array(items), &Seen::List(length)) => self.block(length, |this| {
                each_item(value, length, |item| this.value(of.part(*items), item, depth + 1))
            }),
            (Kind::Map(values), &Seen::Object(length)) => self.block(length, |this| {
                value.members(&mut |key, value| {
                    let Seen::Text(key) = key else {
                        return Err(ValueError::expected("a string as the key", &key));
                    };
                    this.prefixed(key.as_bytes());
                    let result = this.value(of.part(*values), value, depth + 1);
                    result.map_err(|error| error.within(Step::Key(key)))
                })
            }),
            (Kind::Record { .. } | Kind::Array(_) | Kind::Map(_), Seen::Text(json))
                if D::IS_CELL && logical.is_none() =>
            {
                self.value(of, &&parse_json(json.as_bytes())?, depth)
            }
            // A column has one type for all versions of its field.
            (Kind::String, Seen::Bytes(bytes)) if D::IS_CELL && str::from_utf8(bytes).is_ok() => {
                self.prefixed(bytes);
                Ok(())
            }
            (Kind::Int | Kind::Long | Kind::Float | Kind::Double, &Seen::Text(digits))
                if D::IS_CELL
                    && logical.is_none()
                    && self.scalar(of.kind(), None, &Seen::Decimal(digits.into())).is_some() =>
            {
                Ok(())
            }
            _ => self
                .scalar(of.kind(), logical, &seen)
                .ok_or_else(|| ValueError::expected(describe(of, logical), &seen)),
        }
    }

    /// Encodes what a table's union holds. `None` if the cell is no union.
    fn branch_of_cell<D: Datum>(
        &mut self,
        of: Type<'_>,
        cell: &D,
        depth: usize,
    ) -> Option<Encoding> {
        let (name, inner) = cell.branch()?;
        let branches = match of.kind() {
            Kind::Union(branches) => Vec::from_iter(branches.iter().map(|&it| of.part(it))),
            _ => vec![of],
        };
        let fields_of = |it: &Type<'_>| match it.kind() {
            Kind::Record { fields, .. } => Some(fields.iter().any(|field| field.name == name)),
            _ => None,
        };
        if branches.iter().any(|it| fields_of(it) == Some(true)) {
            return None;
        }
        Some(match (branches.iter().position(|&it| is_record_named(it, name)), inner.seen()) {
            (Some(index), _) => {
                if matches!(of.kind(), Kind::Union(_)) {
                    self.long(index as i64);
                }
                self.value(branches[index], &inner, depth)
            }
            (None, Seen::Text(json)) if name == "json" => {
                parse_json(json.as_bytes()).and_then(|json| self.value(of, &&json, depth))
            }
            _ if crate::schema::datum::BRANCH_NAMES.contains(&name) => {
                self.value(of, &inner, depth)
            }
            _ => return None,
        })
    }

    fn scalar(&mut self, kind: &Kind, logical: Option<Logical>, value: &Seen<'_>) -> Option<()> {
        let integer = || match logical {
            Some(Logical::Temporal { meaning, .. }) => meaning.count(value),
            _ => value.integer(),
        };
        match (kind, value) {
            (Kind::Null, Seen::Null) => {}
            (Kind::Boolean, &Seen::Boolean(flag)) => self.out.push(flag.into()),
            (Kind::Int, _) => self.long(i32::try_from(integer()?).ok()?.into()),
            (Kind::Long, _) => self.long(integer()?.try_into().ok()?),
            (Kind::Float, _) => self.out.extend(value.float32()?.to_le_bytes()),
            (Kind::Double, _) => self.out.extend(value.float()?.to_le_bytes()),
            (Kind::String, Seen::Text(text)) => self.prefixed(text.as_bytes()),
            (Kind::String, &Seen::Uuid(bytes)) => self.prefixed(&uuid_text(bytes)),
            (Kind::Bytes, _) => self.prefixed(&self.bytes(logical, value)?),
            (Kind::Fixed { size, .. }, _) => {
                let bytes = self.bytes(logical, value)?;
                let padding = size.checked_sub(bytes.len())?;
                if padding > 0 {
                    // Only a decimal is padded, with its sign.
                    logical.filter(|&it| {
                        it != Logical::Duration && decimal::is_within_limit(*size, 0)
                    })?;
                    let sign = (*bytes.first()? as i8 >> 7) as u8;
                    self.out.extend(std::iter::repeat_n(sign, padding));
                }
                self.out.extend_from_slice(&bytes);
            }
            (Kind::Enum { symbols, .. }, Seen::Text(text)) => {
                self.long(symbols.iter().position(|symbol| text == symbol)? as i64);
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

    fn bytes<'v>(&self, logical: Option<Logical>, value: &Seen<'v>) -> Option<Cow<'v, [u8]>> {
        Some(Cow::Owned(match (logical, value) {
            (None, &Seen::Bytes(bytes)) => return Some(bytes.into()),
            (Some(Logical::Duration), Seen::Text(text))
                if let Some(bytes) = parse_duration(text) =>
            {
                bytes
            }
            (Some(Logical::BigDecimal), _) if let Some(parsed) = parse_decimal(value, None) => {
                let mut bytes = Vec::new();
                varint::write(&mut bytes, parsed.unscaled.len() as i64);
                bytes.extend(parsed.unscaled);
                varint::write(&mut bytes, parsed.scale.into());
                bytes
            }
            (Some(Logical::Duration | Logical::BigDecimal), _) => return self.bytes(None, value),
            (Some(Logical::Decimal { .. }), Seen::Text(text))
                if self.dialect == Dialect::Connect =>
            {
                parse_base64(text)?
            }
            (Some(Logical::Decimal { precision, scale }), _) => {
                let parsed = parse_decimal(value, Some(scale))?;
                (parsed.precision <= precision).then_some(parsed.unscaled)?
            }
            (Some(_), Seen::Uuid(bytes)) => bytes.into(),
            (Some(_), Seen::Text(text)) => parse_uuid(text)?.into(),
            (None, Seen::Text(text)) if self.dialect.is_shown() => parse_base64(text)?,
            (None, Seen::Text(text)) => {
                text.chars().map(|c| u8::try_from(c).ok()).collect::<Option<_>>()?
            }
            _ => return None,
        }))
    }

    #[inline]
    fn long(&mut self, number: i64) {
        varint::write(self.out, number);
    }

    #[inline]
    fn prefixed(&mut self, bytes: &[u8]) {
        self.long(bytes.len() as i64);
        self.out.extend_from_slice(bytes);
    }

    fn block(&mut self, length: usize, write: impl FnOnce(&mut Self) -> Encoding) -> Encoding {
        if length > 0 {
            self.long(length as i64);
        }
        write(self).map(|()| self.long(0))
    }

    fn record<D: Datum>(
        &mut self,
        of: Type<'_>,
        fields: &[Field],
        (object, length): (&D, usize),
        depth: usize,
    ) -> Encoding {
        let (dialect, mut found) = (self.dialect, 0);
        let written = fields.iter().try_for_each(|field| {
            let (own, member) = (of.part(field.type_index), object.member(&field.key));
            found += usize::from(member.is_some());
            let result = match (member, &field.default) {
                (Some(value), _) => self.value(own, &value, depth),
                (None, _) if D::IS_CELL && takes_null(own) => {
                    self.value(own, &&serde_json::Value::Null, depth)
                }
                (None, Some(default)) => {
                    self.dialect = Dialect::Default;
                    self.value(own, &default, depth)
                }
                (None, None) => Err(ValueError::new("a field without a default is missing")),
            };
            self.dialect = dialect;
            result.map_err(|error| error.within(Step::Field(&field.name)))
        });
        // A misspelt name says more than the field that is missing because of it.
        if found < length && count_present(fields, object) < length {
            let is_known = |name: &str| fields.iter().any(|field| field.name == name);
            let why = format!("`{}` has no such field", of.name());
            return stranger(object, is_known, &why).map_or(written, Err);
        }
        written
    }

    fn wrapped_union<D: Datum>(
        &mut self,
        of: Type<'_>,
        branches: &[usize],
        value: &D,
        depth: usize,
    ) -> Encoding {
        let seen = value.seen();
        let error =
            || ValueError::expected(format_args!("{} in a wrapper", describe(of, None)), &seen);
        let mut write = |name: Seen<'_>, value: &D| {
            let (name, names) = (name.key(), || branches.iter().map(|&it| of.part(it).name()));
            let index = names().position(|own| own == name);
            let index = index.or_else(|| names().position(|own| short_name(own) == name));
            let index = index.ok_or_else(error)?;
            self.long(index as i64);
            self.value(of.part(branches[index]), value, depth)
        };
        match seen {
            Seen::Null => write(Seen::Text("null"), value),
            Seen::Object(1) => value.members(&mut write),
            _ => Err(error()),
        }
    }

    fn bare_union<D: Datum>(
        &mut self,
        of: Type<'_>,
        branches: &[usize],
        value: &D,
        depth: usize,
    ) -> Encoding {
        let (seen, is_null) = (value.seen(), |it| matches!(of.part(it).kind(), Kind::Null));
        let sorted;
        let order: &[usize] = match *branches {
            // Most unions only make a field optional.
            [first, second] if is_null(first) != is_null(second) => {
                if is_null(first) == matches!(seen, Seen::Null) { &[0] } else { &[1] }
            }
            _ => {
                let mut order = Vec::from_iter(0..branches.len());
                if self.dialect.is_shown() {
                    order.sort_by_cached_key(|&it| reluctance(of.part(branches[it]), value));
                }
                sorted = order;
                &sorted
            }
        };
        let (start, mut deepest) = (self.out.len(), None::<ValueError>);
        for (tried, &index) in order.iter().enumerate() {
            self.long(index as i64);
            let branch = of.part(branches[index]);
            let Err(error) = self.value(branch, value, depth) else {
                let rest = order[tried + 1..].iter().map(|&it| of.part(branches[it]));
                return self.check_alone(branch, rest, value, depth);
            };
            self.out.truncate(start);
            if self.steps_left == 0
                || error.path.len() > deepest.as_ref().map_or(0, |e| e.path.len())
            {
                deepest = Some(error);
            }
        }
        let mut names = branches.iter().map(|&it| of.part(it));
        if let (Seen::Object(1), Some(key)) = (&seen, only_key(value))
            && names.any(|it| is_record_named(it, &key))
        {
            return self.wrapped_union(of, branches, value, depth);
        }
        Err(deepest.unwrap_or_else(|| ValueError::expected(describe(of, None), &seen)))
    }

    /// Records with the same fields, such as `Created` and `Deleted`, differ only in their names.
    #[inline]
    fn check_alone<'t, D: Datum>(
        &mut self,
        chosen: Type<'t>,
        rest: impl Iterator<Item = Type<'t>>,
        value: &D,
        depth: usize,
    ) -> Encoding {
        let is_record = |it: Type<'_>| matches!(it.kind(), Kind::Record { .. });
        let end = self.out.len();
        for other in rest.filter(|&it| is_record(chosen) && is_record(it)) {
            let is_rival = self.dialect.is_shown()
                && reluctance(other, value) == reluctance(chosen, value)
                && self.value(other, value, depth).is_ok();
            self.out.truncate(end);
            if is_rival {
                let (one, other) = (short_name(chosen.name()), short_name(other.name()));
                return Err(ValueError::new(format_args!(
                    "it fits both `{one}` and `{other}`; name one, as in {{\"{other}\": ...}}"
                )));
            }
        }
        Ok(())
    }
}

fn is_record_named(of: Type<'_>, name: &str) -> bool {
    matches!(of.kind(), Kind::Record { .. }) && [of.name(), short_name(of.name())].contains(&name)
}

fn only_key(object: &impl Datum) -> Option<String> {
    let mut only = None;
    _ = object.members(&mut |key, _| {
        only = Some(key.key().into_owned());
        Ok(())
    });
    only
}

fn takes_null(of: Type<'_>) -> bool {
    match of.kind() {
        Kind::Union(branches) => {
            branches.iter().any(|&it| matches!(of.part(it).kind(), Kind::Null))
        }
        kind => matches!(kind, Kind::Null),
    }
}

/// Orders the branches of a union, so that the first to take a value also gives it back unchanged.
fn reluctance(branch: Type<'_>, value: &impl Datum) -> u8 {
    let survives_narrowing = |number: f64| f64::from(number as f32) == number;
    match (branch.kind(), value.seen()) {
        (Kind::Null, Seen::Null) | (Kind::Enum { .. }, Seen::Text(_)) => 0,
        (Kind::Record { fields, .. }, Seen::Object(_)) => {
            if count_present(fields, value) == fields.len() { 0 } else { 3 }
        }
        (Kind::Int | Kind::Long, Seen::Integer(_)) => u8::from(branch.logical().is_some()),
        (_, Seen::Decimal(_) | Seen::Uuid(_)) if branch.logical().is_some() => 0,
        (Kind::Float, number @ (Seen::Integer(_) | Seen::Float(_) | Seen::Decimal(_)))
            if !number.float().is_some_and(survives_narrowing) =>
        {
            3
        }
        (Kind::Float | Kind::Double, Seen::Text(_)) => 3,
        (Kind::Float | Kind::Double | Kind::String | Kind::Map(_) | Kind::Array(_), _) => 2,
        (Kind::Int | Kind::Long, Seen::Text(_)) if branch.logical().is_some() => 1,
        // Much text happens to be base64.
        (Kind::Bytes | Kind::Fixed { .. }, Seen::Text(_)) if branch.logical().is_none() => 5,
        (Kind::Bytes | Kind::Fixed { .. }, Seen::Bytes(_)) => 0,
        _ => 4,
    }
}

fn count_present(fields: &[Field], object: &impl Datum) -> usize {
    fields.iter().filter(|field| object.member(&field.key).is_some()).count()
}

fn parse_decimal(value: &Seen<'_>, scale: Option<i32>) -> Option<decimal::Parsed> {
    match value {
        Seen::Text(_) | Seen::Integer(_) | Seen::Float(_) => decimal::parse(&value.key(), scale),
        Seen::Decimal(digits) => decimal::parse(digits, scale),
        _ => None,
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
