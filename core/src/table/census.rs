//! Finds out what keys and values are, so that a table's schema can be fixed before its first row.

use std::collections::BTreeMap;
use std::ops::Range;

use arrow_schema::{DataType, FieldRef};

use super::column::{in_units, rescale};
use super::types::{self, DECIMAL_DIGITS, Extremes, Typing, depends_on_values};
use crate::payload::{Cache, Decoding, Format, Part, Run, SchemaId};
use crate::record::{Batch, Records};
use crate::scan::{Job, Scope};
use crate::schema::json::infer::infer;
use crate::schema::shape::{Conflict, Form, Shape};
use crate::schema::{self, Name, Options, Plan, Sink, Value};
use crate::source::Origin;

/// What the keys or the values of some records are.
#[derive(Clone, Debug, Default)]
pub(super) struct Census {
    /// The plans that have decoded a payload, as they came, with what their JSON payloads show.
    plans: Vec<(Plan, Shape)>,
    /// The payloads without a plan, by format, and what those that are documents show.
    plain: BTreeMap<Format, u64>,
    documents: Shape,
    extremes: BTreeMap<String, Extremes>,
    pub has_guids: bool,
}

fn is_document(format: Format) -> bool {
    matches!(format, Format::Json | Format::MessagePack | Format::Cbor | Format::Kafka)
}

impl Census {
    /// Adds that of the records after these.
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

    fn note(&mut self, field: &str, Extremes { is_large, is_fine }: Extremes) {
        let own = self.extremes.entry(field.into()).or_default();
        (own.is_large, own.is_fine) = (own.is_large | is_large, own.is_fine | is_fine);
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
        match shape.0[..] {
            [] => types::field(name, DataType::LargeBinary),
            _ => Typing::new(&self.extremes).column(name, &shape),
        }
    }

    /// Arbitrary bytes now and then look like text or a number, so a mix of formats stays binary.
    fn one_plain_shape(&self) -> Shape {
        let count = |is_it: fn(Format) -> bool| {
            self.plain.iter().filter(|(format, _)| is_it(**format)).map(|it| it.1).sum::<u64>()
        };
        let all = count(|_| true);
        match self.plain.first_key_value() {
            Some((&format, &count)) if count == all => self.shape_of(format),
            _ if count(is_document) * 2 > all => self.documents.clone(),
            Some(_) if count(|it| matches!(it, Format::Text | Format::Json)) == all => {
                Form::Text.into()
            }
            _ => Form::Bytes.into(),
        }
    }

    fn shape_of(&self, format: Format) -> Shape {
        Shape::from(match format {
            _ if is_document(format) => return self.documents.clone(),
            Format::Text => Form::Text,
            Format::Int32 => Form::Int32,
            Format::Int64 => Form::Int64,
            Format::Float64 => Form::Double,
            // An Avro file, with a schema of its own.
            Format::Avro => Form::Json,
            _ => Form::Bytes,
        })
    }
}

/// Takes the census of the parts that are `wanted`.
pub(super) struct TakeCensus {
    pub decoding: Decoding,
    pub wanted: [bool; 2],
}

#[derive(Default)]
pub(super) struct CensusScratch {
    cache: Cache,
    /// For each plan met so far, whether all its payloads must be read.
    is_open: Vec<(Plan, bool)>,
}

impl Job for TakeCensus {
    type Output = [Census; 2];
    type Scratch = CensusScratch;

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        CensusScratch { cache, is_open }: &mut CensusScratch,
        censuses: &mut [Census; 2],
    ) {
        let mut reader = self.decoding.reader(cache, Some(origin));
        for part in [Part::Key, Part::Value] {
            if batch.header.control || !self.wanted[part as usize] {
                continue;
            }
            let mut counter = Counter {
                census: &mut censuses[part as usize],
                is_open,
                options: self.decoding.shown(),
                plan: None,
                field: String::new(),
                extremes: Vec::new(),
            };
            let mut run = Run::new(&mut reader, part, records);
            for record in records.iter() {
                let Some(bytes) = [record.key, record.value][part as usize] else { continue };
                counter.plan = None;
                let Ok((outcome, _)) = run.decode(&record, bytes, &mut counter) else {
                    continue;
                };
                counter.census.has_guids |= matches!(outcome.schema_id, Some(SchemaId::Guid(_)));
                if let Some(format) = outcome.format.filter(|_| counter.plan.is_none()) {
                    *counter.census.plain.entry(format).or_default() += 1;
                }
            }
        }
    }
}

/// Notes a plan only once it has decoded a payload, so that a wrong id adds no column.
struct Counter<'a> {
    census: &'a mut Census,
    is_open: &'a mut Vec<(Plan, bool)>,
    options: Options,
    /// The place of the payload's plan in `is_open`.
    plan: Option<usize>,
    field: String,
    extremes: Vec<(String, Extremes)>,
}

impl Counter<'_> {
    /// What the documents of the payload's plan show, or those without one.
    fn enter_plan(&mut self) -> &mut Shape {
        let Some((plan, _)) = self.plan.map(|place| &self.is_open[place]) else {
            return &mut self.census.documents;
        };
        let place = self.census.place_of(plan.identity()).unwrap_or_else(|| {
            self.census.plans.push((plan.clone(), Shape::default()));
            self.census.plans.len() - 1
        });
        &mut self.census.plans[place].1
    }
}

impl Sink for Counter<'_> {
    #[inline]
    fn wants(&mut self, plan: &Plan) -> bool {
        let identity = plan.identity();
        let place = self.is_open.iter().position(|(known, _)| known.identity() == identity);
        let place = place.unwrap_or_else(|| {
            let is_json = plan.format() == schema::Format::Json;
            let is_open = is_json || plan.shape(self.options).has(&depends_on_values);
            self.is_open.push((plan.clone(), is_open));
            self.is_open.len() - 1
        });
        self.plan = Some(place);
        self.field.clear();
        self.is_open[place].1 || self.census.place_of(identity).is_none()
    }

    fn commit(&mut self) {
        self.enter_plan();
        self.extremes.drain(..).for_each(|(field, extremes)| self.census.note(&field, extremes));
    }

    fn roll_back(&mut self) {
        self.plan = None;
        self.extremes.clear();
    }

    #[inline]
    fn field(&mut self, _: usize, name: &Name) {
        self.field.clear();
        self.field.push_str(name.as_str());
    }

    #[inline(always)]
    fn value(&mut self, value: Value<'_>, _: Range<usize>) {
        let of_time =
            |seconds, nanos: i64| (in_units(seconds, nanos, 9).is_none(), nanos % 1000 != 0);
        let (is_large, is_fine) = match value {
            Value::Json(json) => return infer(json, self.enter_plan()),
            Value::Timestamp { seconds, nanos, .. } => of_time(seconds, nanos.into()),
            Value::Duration { seconds, nanos } => of_time(seconds, nanos.into()),
            Value::Decimal { unscaled, .. } => {
                (rescale(unscaled, 0, DECIMAL_DIGITS as u8).is_none(), false)
            }
            _ => return,
        };
        if is_large || is_fine {
            let known = self.census.extremes.get(&self.field).copied().unwrap_or_default();
            let extremes = Extremes { is_large, is_fine };
            let is_news = is_large && !known.is_large || is_fine && !known.is_fine;
            if is_news
                && self.extremes.last().is_none_or(|it| (&it.0, it.1) != (&self.field, extremes))
            {
                self.extremes.push((self.field.clone(), extremes));
            }
        }
    }
}
