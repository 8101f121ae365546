//! Writes batches from descriptions of batches and records, such as the lines of `batches
//! --records --json`, of `records --raw --json`, or typed by hand.

mod lines;
#[cfg(feature = "complete")]
mod parts;

use serde::{Deserialize, Serialize};

pub(crate) use lines::raw::RawLine;
#[cfg(feature = "complete")]
pub use parts::{Listed, Parts};

use crate::codec::Compression;
use crate::error::Error;
use crate::finding::Finding;
use crate::options::AnyTime;
use crate::payload::{HIDDEN_VALUE, Secrecy};
use crate::record::control::ControlType;
use crate::record::{BatchSettings, BuildError, Builder, Header};
#[cfg(feature = "complete")]
use crate::schema::json::number::is_rounded_when_parsed;

/// The Java producer's `batch.size`.
const BATCH_SIZE: u64 = 16 << 10;

crate::options::by_name!(Compression, Compression::ALL.iter().map(|codec| codec.name()));

/// What to build.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct BuildOptions {
    /// The magic; by default what each batch or record says, else 2.
    pub magic: Option<u8>,
    /// The codec; by default what each batch says, else none.
    pub compression: Option<Compression>,
    /// The timestamp of records that have none; by default now, and -1 for none.
    #[serde(with = "AnyTime")]
    pub timestamp: Option<i64>,
    /// The bytes that loose records are gathered to, before compression; by default 16 KiB.
    #[cfg_attr(feature = "schemars", schemars(extend("format" = "int53")))]
    pub batch_size: Option<u64>,
    /// How a refusal says which input it is about.
    #[serde(skip)]
    pub unit: InputUnit,
}

/// What the inputs of an [`Assembler`] are called.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum InputUnit {
    /// Lines of text. The `start` of a parser's refusal is its column.
    #[default]
    Lines,
    /// Values of the caller's language.
    Items,
    /// The rows of a table, which count from 0.
    Rows,
    /// The caller adds the line by itself.
    Unnumbered,
}

impl InputUnit {
    /// What a message about the input of this number, from 1, starts with.
    fn place(self, number: u64) -> String {
        match self {
            Self::Lines => format!("Line {number}: "),
            Self::Items => format!("Item {number}: "),
            Self::Rows => format!("Row {} (from 0): ", number - 1),
            Self::Unnumbered => String::new(),
        }
    }
}

impl BuildOptions {
    /// Records without a timestamp get `timestamp`.
    pub fn new(timestamp: i64) -> Self {
        Self { timestamp: Some(timestamp), ..Self::default() }
    }
}

/// A header's name and value.
pub type NewHeader = (Vec<u8>, Option<Vec<u8>>);

/// A record to write.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct NewRecord {
    /// By default the one after the record before, starting at 0.
    pub offset: Option<i64>,
    /// By default [`BuildOptions::timestamp`].
    pub timestamp: Option<i64>,
    /// The magic that it was read from.
    pub magic: Option<u8>,
    /// The key.
    pub key: Option<Vec<u8>>,
    /// The value.
    pub value: Option<Vec<u8>>,
    /// The headers.
    pub headers: Vec<NewHeader>,
    /// Makes it a control record.
    pub control: Option<NewControl>,
}

/// What makes a record a control record.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct NewControl {
    /// For a marker without a key and value of its own: whether it commits, and the coordinator's epoch.
    pub marker: Option<(bool, i32)>,
    /// The id and epoch of the producer whose transaction it ends, unless its batch says that.
    pub producer: (i64, i16),
}

impl NewControl {
    /// A control record of this producer, or of none if both are -1.
    pub fn of_producer(id: i64, epoch: i16) -> Self {
        Self { marker: None, producer: (id, epoch) }
    }
}

/// What was built.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Built {
    /// The number of batches.
    pub batches: u64,
    /// The number of records.
    pub records: u64,
}

/// A record with nothing left to default, and the line or item that it came from.
struct Pending {
    offset: i64,
    record: NewRecord,
    line: u64,
}

/// Turns batches and records into bytes, in constant memory. Every method appends to `out`, and
/// after an error all of the output must be thrown away.
pub struct Assembler {
    options: BuildOptions,
    builder: Builder,
    /// Loose records that wait for their batch to fill, and that batch's settings.
    pending: Vec<Pending>,
    pending_size: usize,
    pending_settings: BatchSettings,
    last_offset: Option<i64>,
    /// The number of the line, batch or record being added.
    line: u64,
    built: Built,
}

impl Assembler {
    /// An assembler that has written nothing.
    pub fn new(mut options: BuildOptions) -> Self {
        options.timestamp.get_or_insert_with(crate::text::now);
        let (pending, pending_settings) = (Vec::new(), BatchSettings::new(2));
        Self {
            options,
            builder: Builder::default(),
            pending,
            pending_size: 0,
            pending_settings,
            last_offset: None,
            line: 0,
            built: Built::default(),
        }
    }

    /// Says in an error of encoding that it is about the next input.
    pub fn about_next(&self, error: Error) -> Error {
        match error {
            Error::Refused(finding) => Error::Refused(self.on_line()(self.line + 1, *finding)),
            Error::Invalid(why) => Error::Invalid(self.options.unit.place(self.line + 1) + &why),
            other => other,
        }
    }

    /// Like [`Assembler::push_line`], and `parts` encodes what is not given as bytes.
    #[cfg(feature = "complete")]
    pub fn push_encoded_line(
        &mut self,
        line: &[u8],
        parts: &mut Parts,
        out: &mut Vec<u8>,
    ) -> Result<(), Error> {
        let mut failure = None;
        let mut fill =
            |record: &mut NewRecord, topic: Option<&str>, part, id: lines::Id, json: &str| {
                if is_rounded_when_parsed(json) {
                    let why = "a number has more digits than a double holds; put it in quotes";
                    failure = Some(Error::Invalid(why.into()));
                }
                let listed = id.map_or(Listed::No, Listed::from);
                let value =
                    serde_json::from_str(json).unwrap_or_else(|_| serde_json::Value::from(json));
                failure = failure
                    .take()
                    .or_else(|| parts.fill(record, (topic, part, listed), &&value).err());
            };
        let parsed = lines::parse(line, Some(&mut fill));
        failure.map_or(Ok(()), |error| Err(self.about_next(error)))?;
        self.push_parsed(parsed, out).map_err(Error::Refused)
    }

    /// Adds one line, without or with its line break. `docs/converting.md` describes the forms.
    pub fn push_line(&mut self, line: &[u8], out: &mut Vec<u8>) -> Result<(), Box<Finding>> {
        self.push_parsed(lines::parse(line, None), out)
    }

    fn push_parsed(
        &mut self,
        parsed: Result<lines::Line, Box<Finding>>,
        out: &mut Vec<u8>,
    ) -> Result<(), Box<Finding>> {
        match parsed.map_err(|refusal| self.on_line()(self.line + 1, *refusal))? {
            lines::Line::Blank => self.line += 1,
            lines::Line::Record(record) => self.push_record(record, out)?,
            lines::Line::Batch(settings, records) => self.push_batch(settings, records, out)?,
        }
        Ok(())
    }

    /// Adds a record that has no batch yet. Its offset must be above the one before, or -1, which
    /// is how some producers leave it.
    pub fn push_record(
        &mut self,
        record: NewRecord,
        out: &mut Vec<u8>,
    ) -> Result<(), Box<Finding>> {
        self.line += 1;
        self.refuse_hidden(&record)?;
        let previous = self.last_offset;
        let pending = self.number(record);
        if let Some(previous) =
            previous.filter(|&previous| pending.offset <= previous && pending.offset != -1)
        {
            return Err(self.on_line()(
                self.line,
                BuildError::OffsetOrder { offset: pending.offset, previous }.into(),
            ));
        }
        let settings = self.loose_settings(&pending.record);
        let size = loose_size(&pending.record);
        let can_join = |first: &Pending| {
            first.offset >= 0
                && pending
                    .offset
                    .checked_sub(first.offset)
                    .is_some_and(|delta| (0..=i32::MAX.into()).contains(&delta))
        };
        if settings != self.pending_settings
            || settings.control
            || (self.pending_size + size) as u64 > self.options.batch_size.unwrap_or(BATCH_SIZE)
            || !self.pending.first().is_none_or(can_join)
        {
            self.flush(out)?;
        }
        (self.pending_settings, self.pending_size) = (settings, self.pending_size + size);
        self.pending.push(pending);
        Ok(())
    }

    /// Writes a record as a batch of its own, whatever came before.
    #[inline]
    pub(crate) fn push_alone(
        &mut self,
        record: &NewRecord,
        out: &mut Vec<u8>,
    ) -> Result<(), Box<Finding>> {
        self.refuse_hidden(record)?;
        self.write(self.loose_settings(record), [(record.offset.unwrap_or(0), record, 0)], out)
    }

    /// Adds a whole batch. The options' magic and codec replace those of `settings`.
    pub fn push_batch(
        &mut self,
        mut settings: BatchSettings,
        records: Vec<NewRecord>,
        out: &mut Vec<u8>,
    ) -> Result<(), Box<Finding>> {
        self.flush(out)?;
        self.line += 1;
        records.iter().try_for_each(|record| self.refuse_hidden(record))?;
        if let Some(magic) = self.magic(settings.magic).filter(|&magic| magic != settings.magic) {
            settings = settings.with_magic(magic);
        }
        if !settings.control {
            settings.compression = self.options.compression.unwrap_or(settings.compression);
        }
        self.last_offset =
            settings.base_offset.map(|base| base.saturating_sub(1)).or(self.last_offset);
        self.pending = records.into_iter().map(|record| self.number(record)).collect();
        self.last_offset = self.last_offset.max(settings.last_offset);
        self.write_pending(settings, out)
    }

    /// Writes the records that are still waiting.
    pub fn finish(mut self, out: &mut Vec<u8>) -> Result<Built, Box<Finding>> {
        self.flush(out).map(|()| self.built)
    }

    /// The magic that the options ask for. zstd exists only in magic 2, so it implies that.
    fn magic(&self, own: u8) -> Option<u8> {
        self.options
            .magic
            .or((self.options.compression == Some(Compression::Zstd) && own < 2).then_some(2))
    }

    /// Puts a line's number before a refusal. The function does not borrow the assembler.
    fn on_line(&self) -> impl Fn(u64, Finding) -> Box<Finding> + use<> {
        let unit = self.options.unit;
        move |line, mut finding| {
            let column = finding.start.take().map(|column| format!("At column {column}, "));
            let column =
                column.filter(|_| matches!(unit, InputUnit::Lines | InputUnit::Unnumbered));
            finding.message.insert_str(0, &(unit.place(line) + &column.unwrap_or_default()));
            Box::new(finding)
        }
    }

    fn refuse_hidden(&self, record: &NewRecord) -> Result<(), Box<Finding>> {
        match record.value.as_deref() == Some(HIDDEN_VALUE) {
            true => Err(self.on_line()(self.line, Secrecy::missing())),
            false => Ok(()),
        }
    }

    fn number(&mut self, record: NewRecord) -> Pending {
        let offset =
            record.offset.unwrap_or(self.last_offset.map_or(0, |last| last.saturating_add(1)));
        self.last_offset = Some(offset);
        Pending { offset, record, line: self.line }
    }

    fn loose_settings(&self, record: &NewRecord) -> BatchSettings {
        let own = record.magic.unwrap_or(2);
        let settings = BatchSettings::new(self.magic(own).unwrap_or(own));
        let Some(NewControl { marker, producer: (producer_id, producer_epoch) }) = record.control
        else {
            return BatchSettings {
                compression: self.options.compression.unwrap_or_default(),
                ..settings
            };
        };
        let transactional = marker.is_some()
            || ControlType::of(record.key.as_deref()).is_some_and(ControlType::is_marker);
        BatchSettings { control: true, transactional, producer_id, producer_epoch, ..settings }
    }

    /// Forgets the offsets so far, and any records that a refusal has left waiting.
    pub(crate) fn restart(&mut self) {
        self.pending.clear();
        (self.pending_size, self.last_offset) = (0, None);
    }

    pub(crate) fn flush(&mut self, out: &mut Vec<u8>) -> Result<(), Box<Finding>> {
        self.pending_size = 0;
        if self.pending.is_empty() {
            Ok(())
        } else {
            self.write_pending(self.pending_settings, out)
        }
    }

    fn write_pending(
        &mut self,
        settings: BatchSettings,
        out: &mut Vec<u8>,
    ) -> Result<(), Box<Finding>> {
        let mut pending = std::mem::take(&mut self.pending);
        let written =
            self.write(settings, pending.iter().map(|it| (it.offset, &it.record, it.line)), out);
        pending.clear();
        self.pending = pending;
        written
    }

    /// Each record comes with its offset and its line.
    #[inline]
    fn write<'r>(
        &mut self,
        settings: BatchSettings,
        records: impl IntoIterator<Item = (i64, &'r NewRecord, u64), IntoIter: Clone>,
        out: &mut Vec<u8>,
    ) -> Result<(), Box<Finding>> {
        let records = records.into_iter();
        let first_line = records.clone().next().map_or(self.line, |first| first.2);
        let on_line = self.on_line();
        let refuse = |error: BuildError| on_line(first_line, error.into());
        let mut batch = self.builder.begin(settings, out).map_err(refuse)?;
        for (offset, record, line) in records {
            let timestamp = record.timestamp.or(self.options.timestamp).unwrap_or(-1);
            let headers =
                record.headers.iter().map(|(name, value)| Header { name, value: value.as_deref() });
            let appended = match record.control.map(|control| control.marker) {
                Some(Some((commit, epoch))) => {
                    batch.append_marker(offset, timestamp, commit, epoch)
                }
                Some(None) if !settings.control => Err(BuildError::ControlInDataBatch),
                _ => batch.append(
                    offset,
                    timestamp,
                    record.key.as_deref(),
                    record.value.as_deref(),
                    headers,
                ),
            };
            appended.map_err(|error| {
                on_line(line, Finding::from(error).offsets(Some(offset), Some(offset)))
            })?;
            self.built.records += 1;
        }
        self.built.batches += batch.finish().map_err(refuse)?;
        Ok(())
    }
}

fn loose_size(record: &NewRecord) -> usize {
    let size = |bytes: &Option<Vec<u8>>| 2 + bytes.as_ref().map_or(0, Vec::len);
    4 + size(&record.key)
        + size(&record.value)
        + record.headers.iter().map(|(name, value)| 1 + name.len() + size(value)).sum::<usize>()
}
