//! A segment or a KRaft snapshot. Like Kafka, this hops from length to length, and never searches
//! for the next batch.

use std::borrow::Cow;
use std::fmt::Write;
use std::sync::Arc;

use super::{DumpOptions, Remarks, Stop, control, java, remark, unreadable};
use crate::broker_files::{FileKind, FileName};
use crate::finding::{Code, Finding};
use crate::limits::DEFAULT_MAX_BATCH_SIZE;
use crate::record::{BatchHeader, BatchStart, Decoder, Fault, Record, TimestampType};
use crate::source::{ReadAt, Source, Window};
use crate::text::escape;
use crate::wire::Cursor;

/// A step ends once it has read or printed this much.
const STEP_SIZE: usize = 256 << 10;

pub(super) struct SegmentDump {
    window: Window,
    position: u64,
    /// The file's size, or less with `--max-bytes`.
    end: u64,
    printer: Printer,
    decoder: Decoder,
}

struct Printer {
    path: String,
    last_offset: Option<i64>,
    gaps: Vec<(i64, i64)>,
}

/// The batch that starts with `head`, if all of it is among the `left` bytes of the file.
pub(super) fn whole_frame(head: &[u8], left: u64) -> Option<BatchStart> {
    let peeked = BatchStart::peek(head).filter(|_| left > BatchStart::MAGIC_AT as u64 + 1)?;
    (peeked.size() as u64 <= left).then_some(peeked)
}

/// Where the tool gives up on a file.
pub(super) fn damage(code: Code, path: &str, message: String) -> Finding {
    let fix = "Like kafka-dump-log, this stops here. `recordscope verify` names the cause, and `recordscope records` reads past it.";
    Finding::error(code, message, fix).in_file(Some(path.into()))
}

impl SegmentDump {
    pub fn begin(
        path: &str,
        name: FileName,
        file: Arc<dyn ReadAt>,
        options: &DumpOptions,
        output: &mut String,
    ) -> Result<Self, Stop> {
        let end = file.size().min(options.max_bytes.unwrap_or(u64::MAX));
        let mut window = Window::new(Source::Seekable(file));
        output.extend(options.decoders().map(|decoders| decoders.notices()));
        let epoch = || path.strip_suffix(name.kind.name())?.rsplit_once('-')?.1.parse::<i32>().ok();
        let _ = match (name.kind, name.offset.zip(epoch())) {
            (FileKind::Log, _) => {
                // The tool crashes on a copy that is not named by its offset.
                let first =
                    BatchStart::peek(window.view(0, BatchStart::PEEK).map_err(unreadable(path))?);
                let start = name.offset.or(first.map(|peeked| peeked.offset)).unwrap_or(0);
                writeln!(output, "Log starting offset: {start}")
            }
            (_, Some((offset, epoch))) => {
                writeln!(output, "Snapshot end offset: {offset}, epoch: {epoch}")
            }
            _ if path.ends_with("bootstrap.checkpoint") => {
                writeln!(output, "KRaft bootstrap snapshot")
            }
            _ => Ok(()),
        };
        let printer = Printer { path: path.into(), last_offset: None, gaps: Vec::new() };
        Ok(Self { window, position: 0, end, printer, decoder: Decoder::default() })
    }

    /// Returns whether the file is done.
    pub fn advance(
        &mut self,
        options: &DumpOptions,
        output: &mut String,
        remarks: &mut Remarks,
    ) -> Result<bool, Stop> {
        let limit = self.position + STEP_SIZE as u64;
        while self.position < limit && output.len() < STEP_SIZE {
            let Some(peeked) = self.next_frame()? else {
                self.finish(options, output, remarks);
                return Ok(true);
            };
            let Self { window, printer, decoder, position, .. } = self;
            let bytes = window.view(*position, peeked.size()).map_err(unreadable(&printer.path))?;
            printer.batch(&bytes[..peeked.size()], &peeked, *position, decoder, options, output)?;
            *position += peeked.size() as u64;
        }
        Ok(false)
    }

    fn next_frame(&mut self) -> Result<Option<BatchStart>, Stop> {
        let (path, position) = (&self.printer.path, self.position);
        self.window.release(position);
        let head = self.window.view(position, BatchStart::PEEK).map_err(unreadable(path))?;
        let Some(peeked) = whole_frame(head, self.end - position) else { return Ok(None) };
        let span = position..position + BatchStart::PREFIX as u64;
        if peeked.size() > DEFAULT_MAX_BATCH_SIZE {
            let message = format!("The batch declares {} bytes.", peeked.size());
            return Err(damage(Code::BatchTooLarge, path, message).at(span).into());
        }
        if peeked.length >= BatchStart::LEAST_LENGTH {
            return Ok(Some(peeked));
        }
        // The tool crashes on the zeros of a preallocated segment too.
        let mut is_zeros = true;
        let rest = position..self.end;
        let check = |bytes: &[u8]| is_zeros &= bytes.iter().all(|&byte| byte == 0);
        self.window.visit(rest, check).map_err(unreadable(path))?;
        if is_zeros {
            return Ok(None);
        }
        let message = format!(
            "Found record size {} smaller than minimum record overhead (14).",
            peeked.length
        );
        Err(damage(Code::BadLength, path, message).at(span).into())
    }

    fn finish(&self, options: &DumpOptions, output: &mut String, remarks: &mut Remarks) {
        let Printer { path, gaps, .. } = &self.printer;
        let left = self.end - self.position;
        if left > 0 && options.max_bytes.is_none() {
            let name = path.rsplit('/').next().unwrap_or_default();
            let _ = writeln!(output, "Found {left} invalid bytes at the end of {name}");
        }
        let lines = gaps.iter().rev().map(|(last, next)| format!("  {last} is followed by {next}"));
        remark(&mut remarks.gaps, &format!("Non-consecutive offsets in {path}"), lines);
    }
}

impl Printer {
    fn batch(
        &mut self,
        bytes: &[u8],
        peeked: &BatchStart,
        position: u64,
        decoder: &mut Decoder,
        options: &DumpOptions,
        output: &mut String,
    ) -> Result<(), Stop> {
        let (path, span) = (self.path.clone(), position..position + bytes.len() as u64);
        let broken = |fault: Fault| {
            let finding = fault.describe(position, peeked.is_compressed);
            Stop::from(damage(finding.code, &path, finding.message).at(span.clone()))
        };
        let (header, count) = read_header(bytes).map_err(broken)?;
        write_batch(
            output,
            &header,
            count,
            peeked,
            position,
            peeked.compute_crc(bytes) == peeked.crc,
        );
        // Kafka does not look into a batch that declares no records.
        if !(options.deep_iteration || options.decoders().is_some()) || count == 0 {
            return Ok(());
        }
        let records = decoder.open(bytes, DEFAULT_MAX_BATCH_SIZE).map_err(broken)?.1.records();
        let mut messages = records.body();
        for record in records.iter() {
            let last = self.last_offset.replace(record.offset);
            let gap = last.filter(|last| *last != -1 && last.wrapping_add(1) != record.offset);
            self.gaps.extend(gap.map(|last| (last, record.offset)));
            write_record(output, &header, &record, &mut messages, options).map_err(|problem| {
                let message = format!("The record cannot be decoded: {problem}.");
                let offset = Some(record.offset);
                damage(Code::BadRecord, &path, message).at(span.clone()).offsets(offset, offset)
            })?;
        }
        Ok(())
    }
}

/// The header and the declared count, which Kafka prints even if it is negative.
fn read_header(bytes: &[u8]) -> Result<(BatchHeader, i64), Fault> {
    let read = |bytes: &[u8]| BatchHeader::read(&mut Cursor::new(bytes, 0, &mut ()));
    match read(bytes) {
        Err(Fault::NegativeCount { declared }) => {
            let without_count = [&bytes[..BatchStart::PEEK - 4], &[0; 4]].concat();
            Ok((read(&without_count)?, declared.into()))
        }
        header => header.map(|header| (header, header.record_count.into())),
    }
}

fn timestamp_name(header: &BatchHeader) -> &'static str {
    match header.timestamp_type {
        TimestampType::None => "NoTimestampType",
        TimestampType::Create => "CreateTime",
        TimestampType::LogAppend => "LogAppendTime",
    }
}

fn sequence_of(header: &BatchHeader, offset: i64) -> i64 {
    java::sequence_after(header.base_sequence, offset.wrapping_sub(header.base_offset))
}

fn write_batch(
    output: &mut String,
    header: &BatchHeader,
    count: i64,
    peeked: &BatchStart,
    position: u64,
    is_valid: bool,
) {
    let _ = match header.magic {
        0 | 1 => write!(output, "offset: {}", header.last_offset),
        _ => write!(
            output,
            "baseOffset: {} lastOffset: {} count: {count} baseSequence: {} lastSequence: {} producerId: {} producerEpoch: {} \
             partitionLeaderEpoch: {} isTransactional: {} isControl: {} deleteHorizonMs: {}",
            header.base_offset,
            header.last_offset,
            header.base_sequence,
            sequence_of(header, header.last_offset),
            header.producer_id,
            header.producer_epoch,
            header.partition_leader_epoch,
            header.transactional,
            header.control,
            java::optional_long(header.delete_horizon),
        ),
    };
    let _ = writeln!(
        output,
        " position: {position} {}: {} size: {} magic: {} compresscodec: {} crc: {} isvalid: {is_valid}",
        timestamp_name(header),
        header.max_timestamp,
        peeked.size(),
        peeked.magic as i8,
        header.compression.name(),
        header.crc,
    );
}

/// Below magic 2, `messages` starts with the record's own bytes, and is moved past them.
fn write_record(
    output: &mut String,
    header: &BatchHeader,
    record: &Record<'_>,
    messages: &mut &[u8],
    options: &DumpOptions,
) -> Result<(), String> {
    let shown = |text: &str, output: &mut String| {
        *output += &if options.escape { escape(text) } else { Cow::Borrowed(text) };
    };
    let mut prefix = "| ";
    if !options.skip_record_metadata {
        let size = |bytes: Option<&[u8]>| bytes.map_or(-1, |bytes| bytes.len() as i64);
        let _ = write!(
            output,
            "| offset: {} {}: {} keySize: {} valueSize: {}",
            record.offset,
            timestamp_name(header),
            record.timestamp,
            size(record.key),
            size(record.value),
        );
        prefix = " ";
        if header.magic >= 2 {
            let _ =
                write!(output, " sequence: {} headerKeys: [", sequence_of(header, record.offset));
            for (number, header) in record.headers.clone().enumerate() {
                output.extend((number > 0).then_some(','));
                shown(&java::string(header.name), output);
            }
            output.push(']');
        } else if let Some(peeked) = BatchStart::peek(messages)
            && let Some(message) = messages.split_off(..peeked.size())
        {
            let is_valid = peeked.compute_crc(message) == peeked.crc;
            // The stray brace is the tool's.
            let _ = write!(output, " isValid: {is_valid} crc: {}}}", peeked.crc);
        }
        if header.control {
            output.push(' ');
            shown(&control::describe(record).ok_or("it is not a valid control record")?, output);
        }
    }
    if let Some(decoders) = options.decoders().filter(|_| !header.control) {
        let (key, value) = decoders.decode(record)?;
        for (prefix, label, text) in [(prefix, "key: ", key), (" ", "payload: ", value)] {
            let Some(text) = text else { continue };
            output.extend([prefix, label]);
            shown(&text, output);
        }
    }
    output.push('\n');
    Ok(())
}
