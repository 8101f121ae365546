//! A literal of a condition. It takes the type of whatever it is compared with.

use jiff::tz::TimeZone;

use super::column::instant;
use super::scalar::{Exact, Scalar, Temporal};
use crate::text::{now, parse_time, zone};

/// One value of each type that a literal is cast to beforehand.
const TYPES: [Scalar<'static>; 9] = [
    Scalar::Boolean(false),
    Scalar::Exact(Exact::Short(0, 0)),
    Scalar::Float(0.0),
    Scalar::Double(0.0),
    Scalar::Temporal(Temporal::Date, 0),
    Scalar::Temporal(Temporal::Local, 0),
    Scalar::Temporal(Temporal::Instant, 0),
    Scalar::Temporal(Temporal::Time, 0),
    Scalar::Temporal(Temporal::Duration, 0),
];

#[derive(Clone, Debug)]
pub(super) struct Constant {
    text: String,
    /// `None` for text, which has no type until it is compared.
    own: Option<Held>,
    /// For text: its bytes, in which `\x00` is one.
    bytes: Vec<u8>,
    casts: [Option<Held>; TYPES.len()],
}

/// A scalar, or a number with so many digits that it is kept as the constant's text.
#[derive(Clone, Copy, Debug)]
enum Held {
    Scalar(Scalar<'static>),
    Written,
}

impl Held {
    fn of(scalar: Scalar<'_>) -> Self {
        Self::Scalar(match scalar {
            Scalar::Boolean(truth) => Scalar::Boolean(truth),
            Scalar::Exact(Exact::Short(digits, scale)) => {
                Scalar::Exact(Exact::Short(digits, scale))
            }
            Scalar::Float(number) => Scalar::Float(number),
            Scalar::Double(number) => Scalar::Double(number),
            Scalar::Temporal(kind, nanos) => Scalar::Temporal(kind, nanos),
            _ => return Self::Written,
        })
    }
}

impl Constant {
    pub fn text(text: String) -> Self {
        let mut casts = TYPES.map(|like| like.cast(&text, &zone()).map(Held::of));
        // `2h ago` and `today`, as for `since`. Digits alone are no time in SQL.
        if let Some(place) = place_of(Scalar::Temporal(Temporal::Instant, 0))
            && casts[place].is_none()
            && text.contains(char::is_alphabetic)
        {
            let time = parse_time(&text, now()).ok().and_then(|it| Scalar::of_fixed(instant(it)));
            casts[place] = time.map(Held::Scalar);
        }
        Self { bytes: unescaped(&text), own: None, casts, text }
    }

    /// `None` if it is no number. One with an exponent is a double.
    pub fn number(text: &str) -> Option<Box<Self>> {
        let text = text.replace('_', "");
        let is_double = text.contains(['e', 'E']);
        let own = match is_double {
            true => Scalar::Double(text.parse().ok()?),
            false => Scalar::Exact(Exact::parse(&text)?),
        };
        let casts = TYPES.map(|like| match like {
            Scalar::Float(_) | Scalar::Double(_) if !is_double => like.cast(&text, &TimeZone::UTC),
            _ => Some(own),
        });
        let (own, casts) = (Some(Held::of(own)), casts.map(|it| it.map(Held::of)));
        Some(Self { text, own, bytes: Vec::new(), casts }.into())
    }

    pub fn boolean(truth: bool) -> Self {
        Self::typed(Scalar::Boolean(truth))
    }

    /// As in `date '2024-06-10'`. `None` if the text is not of that type.
    pub fn temporal(kind: Temporal, text: &str) -> Option<Self> {
        let written = Self::text(text.into());
        let own = written.beside(Scalar::Temporal(kind, 0))?;
        let mut constant = Self::typed(own);
        if let Scalar::Temporal(Temporal::Date | Temporal::Local, nanos) = own
            && let Ok(civil) = jiff::Timestamp::from_nanosecond(nanos)
        {
            let time = zone().to_timestamp(TimeZone::UTC.to_datetime(civil)).ok()?;
            let in_zone = Scalar::Temporal(Temporal::Instant, time.as_nanosecond());
            constant.casts[place_of(in_zone)?] = Some(Held::Scalar(in_zone));
        }
        Some(constant)
    }

    pub fn typed(own: Scalar<'_>) -> Self {
        let own = Some(Held::of(own));
        Self { text: String::new(), own, bytes: Vec::new(), casts: [own; TYPES.len()] }
    }

    /// Its text, if it was written in quotes.
    pub fn as_text(&self) -> Option<&str> {
        self.own.is_none().then_some(&self.text)
    }

    pub fn scalar(&self) -> Scalar<'_> {
        self.own.map_or(Scalar::Text(self.text.as_bytes()), |own| self.release(own))
    }

    /// Itself, as it is compared with `value`; `None` if it is text that is no such value.
    #[inline(always)]
    pub fn beside(&self, value: Scalar<'_>) -> Option<Scalar<'_>> {
        match (place_of(value), value) {
            (Some(place), _) => self.casts[place].map(|held| self.release(held)),
            (None, Scalar::Bytes(_)) if self.own.is_none() => Some(Scalar::Bytes(&self.bytes)),
            _ => Some(self.scalar()),
        }
    }

    #[inline(always)]
    fn release(&self, held: Held) -> Scalar<'_> {
        match held {
            Held::Scalar(scalar) => scalar,
            Held::Written => Scalar::Exact(Exact::Written(self.text.trim())),
        }
    }
}

/// The place of its type in [`TYPES`].
#[inline(always)]
fn place_of(value: Scalar<'_>) -> Option<usize> {
    Some(match value {
        Scalar::Boolean(_) => 0,
        Scalar::Exact(_) => 1,
        Scalar::Float(_) => 2,
        Scalar::Double(_) => 3,
        Scalar::Temporal(kind, _) => 4 + kind as usize,
        _ => return None,
    })
}

fn unescaped(text: &str) -> Vec<u8> {
    let mut parts = text.split("\\x");
    let mut bytes = Vec::from(parts.next().unwrap_or_default());
    for part in parts {
        let escape = part.split_at_checked(2).filter(|it| !it.0.starts_with('+'));
        match escape.and_then(|(digits, rest)| Some((u8::from_str_radix(digits, 16).ok()?, rest))) {
            Some((byte, rest)) => bytes.extend([byte].iter().chain(rest.as_bytes())),
            None => bytes.extend(b"\\x".iter().chain(part.as_bytes())),
        }
    }
    bytes
}
