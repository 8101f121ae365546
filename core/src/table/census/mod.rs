//! Schema inference: finds the types of keys and values, so that a table's schema is fixed before
//! its first row.

mod take;

use std::collections::BTreeMap;

use arrow_schema::{DataType, FieldRef};

use super::types::{self, Extremes, Typing};
use crate::payload::Format;
use crate::schema::shape::{Conflict, Form, Shape};
use crate::schema::{self, Options, Plan};
pub(super) use take::TakeCensus;

/// The types that the keys or the values of some records have.
#[derive(Clone, Debug, Default)]
pub(super) struct Census {
    /// The plans that have decoded a payload, in the order met, each with the shape of its JSON
    /// payloads.
    plans: Vec<(Plan, Shape)>,
    /// The number of payloads without a plan, by format, and the shape of the JSON among them.
    plain: BTreeMap<Format, u64>,
    documents: Shape,
    extremes: BTreeMap<String, Extremes>,
    pub has_guids: bool,
}

impl Census {
    /// As if each plan had decoded a payload, and one more had the format `plain`.
    pub fn of(plans: Vec<Plan>, plain: Option<Format>) -> Self {
        let plans = plans.into_iter().map(|it| (it, Shape::default())).collect();
        Self { plans, plain: plain.map(|it| (it, 1)).into_iter().collect(), ..Self::default() }
    }

    pub fn is_empty(&self) -> bool {
        self.plans.is_empty() && self.plain.is_empty()
    }

    /// Whether a payload was a record or message of the same name.
    pub fn has_type_of(&self, plan: &Plan) -> bool {
        self.plans.iter().any(|it| it.0.full_name() == plan.full_name())
    }

    /// Merges in what was inferred from later records.
    pub fn add(&mut self, later: Self) {
        for (plan, shape) in later.plans {
            match self.place_of(plan.identity()) {
                Some(place) => self.plans[place].1.merge(shape, Conflict::Json),
                None => self.plans.push((plan, shape)),
            }
        }
        for (format, count) in later.plain {
            *self.plain.entry(format).or_default() += count;
        }
        self.documents.merge(later.documents, Conflict::Json);
        later.extremes.into_iter().for_each(|(field, extremes)| self.note(&field, extremes));
        self.has_guids |= later.has_guids;
    }

    #[inline]
    fn place_of(&self, identity: usize) -> Option<usize> {
        self.plans.iter().position(|(plan, _)| plan.identity() == identity)
    }

    fn note(&mut self, field: &str, extremes: Extremes) {
        let own = self.extremes.entry(field.into()).or_default();
        *own = own.with(extremes);
    }

    /// Whether one more payload of this plan or format leaves the types as they are, if it fits.
    #[inline]
    pub fn expects(&self, plan: Option<usize>, format: Format) -> bool {
        match plan {
            Some(identity) => self.place_of(identity).is_some(),
            None => self.plain.len() == 1 && self.plain.contains_key(&format),
        }
    }

    /// Whether no schema is in use, so that a binary column holds payloads as they are.
    pub fn is_plain(&self) -> bool {
        self.plans.is_empty()
    }

    pub fn column(&self, name: &str, options: Options) -> FieldRef {
        let shape = self.shape(options);
        match shape.0[..] {
            [] => types::field(name, DataType::LargeBinary),
            _ => Typing::new(&self.extremes).column(name, &shape),
        }
    }

    /// Whether a field is a long in one version and a float in another.
    pub fn depends_on_longs(&self, options: Options) -> bool {
        self.shape(options).has(&|form| *form == Form::LongOrDouble)
    }

    fn shape(&self, options: Options) -> Shape {
        let mut shape = Shape::default();
        for (plan, shown) in &self.plans {
            let mut own = plan.shape(options);
            own.merge(shown.clone(), Conflict::Json);
            let is_json = plan.format() == schema::Format::Json;
            if is_json
                && let (Some(title), [Form::Record { names, .. }]) =
                    (plan.full_name(), &mut own.0[..])
            {
                *names = vec![title.into()];
            }
            shape.add(own, if is_json { Conflict::Json } else { Conflict::Union });
        }
        match self.is_plain() {
            true => shape = self.one_plain_shape(),
            false => self.plain.keys().for_each(|&it| shape.add(self.shape_of(it), Conflict::Json)),
        }
        shape
    }

    /// Arbitrary bytes now and then look like text or a number, so a mix of formats stays binary.
    fn one_plain_shape(&self) -> Shape {
        let count = |is_it: fn(Format) -> bool| {
            self.plain.iter().filter(|(format, _)| is_it(**format)).map(|it| it.1).sum::<u64>()
        };
        let all = count(|_| true);
        match self.plain.first_key_value() {
            Some((&format, &count)) if count == all => self.shape_of(format),
            _ if count(Format::is_document) * 2 > all => self.documents.clone(),
            Some(_) if count(|it| matches!(it, Format::Text | Format::Json)) == all => {
                Form::Text.into()
            }
            _ => Form::Bytes.into(),
        }
    }

    fn shape_of(&self, format: Format) -> Shape {
        Shape::from(match format {
            _ if format.is_document() => return self.documents.clone(),
            Format::Text | Format::Uuid => Form::Text,
            Format::Int32 => Form::Int32,
            Format::Int64 => Form::Int64,
            Format::Float64 => Form::Double,
            // An Avro file, with a schema of its own.
            Format::Avro => Form::Json,
            _ => Form::Bytes,
        })
    }
}
