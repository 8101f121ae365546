//! The types of decoded values, whatever their schema's language, and how several become one.

use crate::limits::{MAX_COLUMN_DEPTH, MAX_INFERRED_FIELDS, MAX_TYPED_COLUMNS};

/// What a value may be besides null: one of these forms.
#[derive(Clone, Debug, Default, PartialEq)]
pub(crate) struct Shape(pub Vec<Form>);

#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Form {
    Boolean,
    Int32,
    Uint32,
    /// A JSON integer that a double holds exactly.
    Int53,
    Int64,
    Uint64,
    Float,
    Double,
    /// A long in one version and a float in another, so the values tell whether a double will do.
    LongOrDouble,
    Text,
    Bytes,
    /// The digits before and after the point.
    Decimal {
        whole: usize,
        scale: usize,
    },
    Date,
    /// With the digits of a second.
    Time(u8),
    Timestamp {
        digits: u8,
        is_utc: bool,
    },
    Duration,
    /// `names` are its full names in all versions.
    Record {
        names: Vec<String>,
        fields: Vec<(String, Shape)>,
    },
    List(Shape),
    Map {
        key: Box<Form>,
        value: Shape,
    },
    /// Has no fixed type, and is kept as JSON text.
    Json,
    /// JSON of several types, or a number that no numeric type holds. Kept as text.
    Mixed,
}

/// Whether a double holds the integer, and all that are nearer to zero.
pub(crate) fn is_exact_as_double(integer: i64) -> bool {
    integer.unsigned_abs() <= 1 << 53
}

/// What becomes of two forms that no one type holds.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Conflict {
    Union,
    Json,
}

impl From<Form> for Shape {
    fn from(form: Form) -> Self {
        Self(vec![form])
    }
}

impl Shape {
    /// Adds branches, as of a union. Records of different names stay apart.
    pub fn add(&mut self, other: Self, conflict: Conflict) {
        for form in other.0 {
            match self.0.iter_mut().find(|own| own.is_like(&form)) {
                Some(own) => own.widen(form, conflict),
                None => self.0.push(form),
            }
        }
    }

    /// Makes room for another version of the same field.
    pub fn merge(&mut self, mut other: Self, conflict: Conflict) {
        match (&mut self.0[..], &other.0[..]) {
            ([Form::Json], _) | (_, []) => {}
            ([], _) | (_, [Form::Json]) => *self = other,
            ([Form::Mixed], _) | (_, [Form::Mixed]) => *self = Form::Mixed.into(),
            ([own], [form]) if own.is_like(form) || own.is_promotable(form, conflict) => {
                own.widen(other.0.remove(0), conflict);
            }
            _ if conflict == Conflict::Json => *self = Form::Mixed.into(),
            ([Form::LongOrDouble], _) => {
                self.0 = vec![Form::Int64, Form::Double];
                self.add(other, conflict);
            }
            _ => self.add(other, conflict),
        }
    }

    /// Whether it or any part of it is such a form.
    #[cfg(feature = "table")]
    pub fn has(&self, is_it: &impl Fn(&Form) -> bool) -> bool {
        self.0.iter().any(|form| match form {
            Form::Record { fields, .. } => fields.iter().any(|(_, shape)| shape.has(is_it)),
            Form::List(part) | Form::Map { value: part, .. } => part.has(is_it),
            _ => is_it(form),
        })
    }
}

impl Form {
    pub fn map_of(value: Shape) -> Self {
        Self::Map { key: Box::new(Self::Text), value }
    }

    /// What a union calls its branch of this form.
    pub fn branch_name(&self) -> &str {
        match self {
            Self::Boolean => "boolean",
            Self::Int32 | Self::Uint32 => "int",
            Self::Int53 | Self::Int64 => "long",
            Self::Uint64 => "unsigned_long",
            Self::Float => "float",
            Self::Double | Self::LongOrDouble => "double",
            Self::Text => "string",
            Self::Bytes => "bytes",
            Self::Decimal { .. } => "decimal",
            Self::Date => "date",
            Self::Time(_) => "time",
            Self::Timestamp { is_utc: true, .. } => "timestamp",
            Self::Timestamp { .. } => "local_timestamp",
            Self::Duration => "duration",
            Self::Record { names, .. } => {
                names.first().and_then(|it| it.rsplit('.').next()).unwrap_or_default()
            }
            Self::List(_) => "array",
            Self::Map { .. } => "map",
            Self::Json | Self::Mixed => "json",
        }
    }

    fn is_integer(&self) -> bool {
        matches!(self, Self::Int32 | Self::Uint32 | Self::Int53 | Self::Int64)
    }

    fn is_float(&self) -> bool {
        matches!(self, Self::Float | Self::Double | Self::LongOrDouble)
    }

    /// Whether one column holds both without a loss.
    fn is_like(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::Record { names, .. }, Self::Record { names: others, .. }) => {
                others.iter().any(|name| names.contains(name))
            }
            (Self::Timestamp { is_utc, .. }, Self::Timestamp { is_utc: other, .. }) => {
                is_utc == other
            }
            (Self::Json, Self::Mixed) | (Self::Mixed, Self::Json) => true,
            _ => {
                self.is_integer() && other.is_integer()
                    || self.is_float() && other.is_float()
                    || std::mem::discriminant(self) == std::mem::discriminant(other)
            }
        }
    }

    /// Whether a field may change from one to the other, as the schema languages allow.
    fn is_promotable(&self, other: &Self, conflict: Conflict) -> bool {
        let is_json = conflict == Conflict::Json;
        [(self, other), (other, self)].into_iter().any(|pair| match pair {
            (Self::Int64, _) if is_json => false,
            (Self::Text, Self::Bytes) | (Self::Uint32, Self::Uint64) => true,
            (Self::Record { .. }, Self::Record { .. }) => true,
            (Self::Record { .. }, Self::Map { .. }) => is_json,
            (from, to) => from.is_integer() && to.is_float(),
        })
    }

    fn widen(&mut self, other: Self, conflict: Conflict) {
        match (&mut *self, other) {
            (Self::Record { names, fields }, Self::Record { names: more_names, fields: more }) => {
                for name in more_names {
                    if !names.contains(&name) {
                        names.push(name);
                    }
                }
                for (name, shape) in more {
                    match fields.iter_mut().find(|(own, _)| *own == name) {
                        Some((_, own)) => own.merge(shape, conflict),
                        None => fields.push((name, shape)),
                    }
                }
                if conflict == Conflict::Json && fields.len() > MAX_INFERRED_FIELDS {
                    self.turn_into_map();
                }
            }
            (Self::Record { .. }, map @ Self::Map { .. }) => {
                self.turn_into_map();
                self.widen(map, conflict);
            }
            (Self::Map { .. }, mut record @ Self::Record { .. }) => {
                record.turn_into_map();
                self.widen(record, conflict);
            }
            (Self::List(own), Self::List(item)) => own.merge(item, conflict),
            (Self::Map { key, value }, Self::Map { key: other_key, value: other_value }) => {
                match key.is_like(&other_key) {
                    true => key.widen(*other_key, conflict),
                    false => **key = Self::Text,
                }
                value.merge(other_value, conflict);
            }
            (Self::Decimal { whole, scale }, Self::Decimal { whole: more, scale: finer }) => {
                (*whole, *scale) = (more.max(*whole), finer.max(*scale));
            }
            (Self::Time(own), Self::Time(digits))
            | (Self::Timestamp { digits: own, .. }, Self::Timestamp { digits, .. }) => {
                *own = digits.max(*own);
            }
            (own, other) if *own == other => {}
            (own, other) if own.is_float() || other.is_float() => {
                let is_long = |form: &Self| matches!(form, Self::Int64 | Self::LongOrDouble);
                *own =
                    if is_long(own) || is_long(&other) { Self::LongOrDouble } else { Self::Double };
            }
            (Self::Json | Self::Mixed, _) => *self = Self::Json,
            (Self::Text | Self::Bytes, _) => *self = Self::Bytes,
            (Self::Uint64, _) | (_, Self::Uint64) => *self = Self::Uint64,
            _ => *self = Self::Int64,
        }
    }

    /// For JSON objects whose keys are data, such as ids.
    pub fn turn_into_map(&mut self) {
        if let Self::Record { fields, .. } = self {
            let mut value = Shape::default();
            fields.drain(..).for_each(|(_, shape)| value.merge(shape, Conflict::Json));
            *self = Self::map_of(value);
        }
    }
}

/// Keeps a schema's tree finite: named types can hold themselves, or double at every level.
#[derive(Default)]
pub(super) struct Unfolding {
    /// What identifies each type that is being unfolded.
    open: Vec<usize>,
    columns: usize,
}

impl Unfolding {
    /// What `unfold` makes of a type, or JSON text if that is inside itself or over a limit.
    pub fn of(&mut self, identity: usize, unfold: impl FnOnce(&mut Self) -> Shape) -> Shape {
        self.columns += 1;
        let is_too_much = self.open.len() >= MAX_COLUMN_DEPTH || self.columns > MAX_TYPED_COLUMNS;
        if is_too_much || self.open.contains(&identity) {
            return Form::Json.into();
        }
        self.open.push(identity);
        let shape = unfold(self);
        self.open.pop();
        shape
    }
}
