//! Records one by one, for a program in Rust.

use std::fmt;
use std::sync::Arc;

use super::{Decoded, Input, Listing, decode};
use crate::error::Error;
use crate::finding::{Finding, FindingList};
use crate::payload::{Cache, Decoding, Part, Payload};
use crate::record::{self, Batch, Header, OwnedRecords, Transaction};
use crate::scan::{Executor, Filter, Job, Scope};
use crate::schema::JsonSink;
use crate::source::Origin;

impl<E: Executor> Input<E> {
    /// Every data record, in order. Damage is an error, after all that comes before it.
    pub fn records(&self) -> Records {
        self.records_where(&Filter::default())
    }

    /// The records that `filter` selects, as [`Input::records`] gives them.
    pub fn records_where(&self, filter: &Filter) -> Records {
        let listing = self.select(filter).map(|it| it.read_for_later(Keep(it.decoding.clone())));
        let (waiting, findings, skips_damage) = Default::default();
        let (listing, failure) =
            listing.map_or_else(|error| (None, Some(error)), |it| (Some(it), None));
        Records { listing, waiting, failure, findings, skips_damage }
    }
}

/// An iterator of records. An error is its last item.
pub struct Records {
    listing: Option<Listing<Vec<Record>>>,
    waiting: std::vec::IntoIter<Record>,
    /// It comes after the records that are waiting.
    failure: Option<Error>,
    findings: FindingList,
    skips_damage: bool,
}

impl Records {
    /// Goes on past damage, to all that is intact. [`Records::findings`] tells what was not.
    pub fn skip_damage(self) -> Self {
        Self { skips_damage: true, ..self }
    }

    /// The damage and the warnings so far, such as offsets that are missing.
    pub fn findings(&self) -> Vec<Finding> {
        self.findings.to_vec()
    }
}

impl Iterator for Records {
    type Item = Result<Record, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(record) = self.waiting.next() {
                return Some(Ok(record));
            }
            if let Some(failure) = self.failure.take() {
                self.listing = None;
                return Some(Err(failure));
            }
            match self.listing.as_mut()?.step().transpose()? {
                Ok(step) => {
                    let damage =
                        step.finding.clone().filter(|it| it.is_error() && !self.skips_damage);
                    self.failure = damage.map(|damage| Error::Damage(damage.into()));
                    self.findings.extend(step.finding);
                    self.waiting = step.output.into_iter();
                }
                Err(failure) => self.failure = Some(failure),
            }
        }
    }
}

/// One record. It is cheap to clone, and keeps its whole batch in memory.
#[derive(Clone)]
pub struct Record {
    batch: Arc<KeptBatch>,
    index: usize,
}

struct KeptBatch {
    records: OwnedRecords,
    is_control: bool,
    transaction: Option<Transaction>,
    origin: Origin,
    decoding: Decoding,
}

impl Record {
    fn view(&self) -> record::Record<'_> {
        self.batch.records.view().get(self.index).expect("it was made from its batch's records")
    }

    /// Its offset; `None` where the input does not tell, as for a produce without a response.
    pub fn offset(&self) -> Option<i64> {
        (!self.batch.origin.lacks_offsets).then(|| self.view().offset)
    }

    /// Milliseconds since 1970; `None` in magic 0, and where the producer set none.
    pub fn timestamp(&self) -> Option<i64> {
        Some(self.view().timestamp).filter(|&time| time != -1)
    }

    /// Its key; `None` is null.
    pub fn key(&self) -> Option<&[u8]> {
        self.view().key
    }

    /// Its value; `None` is a tombstone. Secrets of the metadata log are zeros unless asked for.
    pub fn value(&self) -> Option<&[u8]> {
        self.view().value
    }

    /// Its headers, in order. Names may repeat.
    pub fn headers(&self) -> impl Iterator<Item = Header<'_>> {
        self.view().headers
    }

    /// Its topic, if the input names it.
    pub fn topic(&self) -> Option<&str> {
        self.batch.origin.topic.as_deref()
    }

    /// Its partition, if the input names it.
    pub fn partition(&self) -> Option<i32> {
        self.batch.origin.partition
    }

    /// How its transaction ended; `None` outside of one.
    pub fn transaction(&self) -> Option<Transaction> {
        self.batch.transaction
    }

    /// Whether it is a transaction marker or another control record.
    pub fn is_control(&self) -> bool {
        self.batch.is_control
    }

    /// Its key or value as JSON text, in which no number is rounded. `None` for bytes in no known
    /// format.
    pub fn decode(&self, part: Part) -> Result<Option<String>, Error> {
        let (KeptBatch { decoding, origin, .. }, mut json) = (&*self.batch, Vec::new());
        let (call, payload) = (decoding.begin(), Payload::of(&self.view(), part));
        Decoding::prepare(origin)?;
        let decoded = decode(
            decoding,
            &mut Cache::default(),
            Some(origin),
            payload,
            &mut JsonSink::new(&mut json),
        );
        call.check()?;
        Ok((decoded? == Decoded::Value).then(|| String::from_utf8_lossy(&json).into()))
    }
}

impl fmt::Debug for Record {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.view().fmt(f)
    }
}

struct Keep(Decoding);

impl Job for Keep {
    type Output = Vec<Record>;
    type Scratch = ();

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn needs_outcomes(&self) -> bool {
        true
    }

    fn hidden_secrets(&self, origin: &Origin, records: record::Records<'_>) -> Option<Finding> {
        self.0.secrecy(Some(origin)).warning(records)
    }

    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: record::Records<'_>,
        (): &mut (),
        out: &mut Vec<Record>,
    ) {
        let blanked = self.0.secrecy(Some(origin)).without_secrets(&batch.header, records);
        let batch = Arc::new(KeptBatch {
            records: blanked.unwrap_or_else(|| records.into_owned()),
            is_control: batch.header.control,
            transaction: batch.transaction,
            origin: origin.clone(),
            decoding: self.0.clone(),
        });
        out.extend((0..records.len()).map(|index| Record { batch: batch.clone(), index }));
    }
}
