//! What some batches of a topic show of its keys and values, without any schema.

use bytes::Bytes;

use super::{LASTING, Name};
use crate::limits::{MAX_SAMPLE_EXAMPLES, MAX_SAMPLE_NAMES, SAMPLE_SIZE};
use crate::payload::write::is_framing_header;
use crate::payload::{Format, Frame, Framing, Part, Payload, document, plain};
use crate::record::{Decoder, Header, Record};
use crate::scan::{self, ReadOptions};
use crate::source::{Origin, Segment};
use crate::text::as_text;
use crate::text::json::is_document;

/// The bytes that one run of batches may decompress to.
const MAX_OPENED: usize = 8 * SAMPLE_SIZE;
/// Beyond this many bytes of examples, only a quarter as many are kept.
const EXAMPLES_SIZE: usize = 32 << 10;

#[derive(Debug, Default)]
pub(super) struct Sample {
    /// The counts for keys and for values.
    pub parts: [Tally; 2],
    /// The highest offset in it; the highest possible, if it is known to be all of a stream's topic.
    pub last_offset: i64,
}

/// Counts of the payloads that are not null.
#[derive(Debug, Default)]
pub(super) struct Tally {
    pub payloads: u64,
    /// Those with a likely frame, by its framing.
    pub framings: Vec<(Framing, u64)>,
    /// The framed payloads that have a GUID before the data.
    pub guids: u64,
    /// The framed payloads of 8 bytes. Any long from 2^24 up can look like one.
    pub eights: u64,
    /// The framed payloads of 8 bytes that end as a varint or ASCII does.
    low_eights: u64,
    /// The frames in long runs at either end of a partition.
    pub at_ends: u64,
    /// The frames in a row up to the latest payload, and whether any other came before them.
    run: (u64, bool),
    /// The schema names that frames claim, likely or not, in order.
    pub names: Vec<(Name, u64)>,
    pub json: u64,
    /// Other text.
    pub text: u64,
    /// The payloads that are not JSON but may occur in a JSON topic: empty ones, and broken JSON.
    pub like_json: u64,
    pub message_pack: u64,
    pub cbor: u64,
    /// The payloads of 4 and of 8 bytes, and how many of each look like a number by themselves.
    pub sized: [u64; 2],
    pub numbers: [u64; 2],
    /// The payloads of 8 bytes that are zero, and those that are a double of an ordinary size.
    pub zeros: u64,
    pub doubles: u64,
    /// In the order of their ranks.
    examples: Vec<Example>,
    examples_size: usize,
}

#[derive(Debug)]
struct Example {
    rank: u32,
    bytes: Vec<u8>,
    headers: Vec<(Vec<u8>, Option<Vec<u8>>)>,
}

impl Sample {
    /// Adds the intact batches among `bytes`, which may start and end anywhere. Returns whether
    /// there was one with data.
    pub fn add(&mut self, bytes: Bytes, options: ReadOptions) -> bool {
        let options = ReadOptions { start_position: 0, ..options };
        let pieces =
            scan::segment_pieces(Segment::of_bytes(Origin::default(), bytes), None, options);
        let (mut decoder, mut opened) = (Decoder::default(), 0);
        let limit = options.batch_size_limit().min(MAX_OPENED);
        for piece in pieces.flatten() {
            for batch in piece.batch_starts().filter_map(|(at, _)| piece.batch_at(at)) {
                if opened > MAX_OPENED {
                    return true;
                }
                match decoder.open(batch, limit) {
                    Ok((header, _)) if header.control => {}
                    Ok((header, decoded)) => {
                        self.last_offset = self.last_offset.max(header.last_offset);
                        let records = decoded.records();
                        opened += records.body().len();
                        for record in records.iter() {
                            self.parts[0].add(&record, Part::Key);
                            self.parts[1].add(&record, Part::Value);
                        }
                    }
                    // A failed decompression may have done as much work as the limit allows.
                    Err(_) => opened += limit / 4,
                }
            }
        }
        opened > 0
    }

    /// What is added next is of another partition.
    pub fn end_partition(&mut self) {
        for tally in &mut self.parts {
            let (frames, _) = std::mem::take(&mut tally.run);
            tally.at_ends += if frames >= LASTING { frames } else { 0 };
        }
    }

    /// About the memory that it takes.
    pub fn size(&self) -> usize {
        self.parts.iter().map(|tally| tally.examples_size + (4 << 10)).sum()
    }
}

impl Tally {
    /// Whether the 8-byte payloads often end above 127, as longs do and Avro or Protobuf rarely do.
    pub fn eights_end_high(&self) -> bool {
        self.low_eights * 10 < self.eights * 9
    }

    pub fn has_high_eight(&self) -> bool {
        self.low_eights < self.eights
    }

    pub fn examples(&self, part: Part) -> impl Iterator<Item = Payload<'_>> {
        self.examples.iter().map(move |Example { bytes, headers, .. }| {
            let headers = headers.iter().map(|it| Header { name: &it.0, value: it.1.as_deref() });
            Payload::new(part, Some(bytes), headers)
        })
    }

    fn add(&mut self, record: &Record<'_>, part: Part) {
        let Some(bytes) = part.of(record) else { return };
        let payload = Payload::of(record, part);
        self.payloads += 1;
        self.offer_example(record, part, bytes);
        let frame = payload.frame();
        frame.iter().for_each(|frame| self.add_name(frame.name()));
        match frame.filter(Frame::has_likely_id) {
            Some(frame) => self.add_frame(&frame, bytes),
            None => {
                let (frames, is_inside) = std::mem::replace(&mut self.run, (0, true));
                self.at_ends += if frames >= LASTING && !is_inside { frames } else { 0 };
                self.add_plain(bytes);
            }
        }
        if let 4 | 8 = bytes.len() {
            self.sized[bytes.len() / 8] += 1;
            self.numbers[bytes.len() / 8] += u64::from(plain::likely_number(bytes).is_some());
        }
        if let Ok(number) = bytes.try_into().map(f64::from_be_bytes) {
            self.zeros += u64::from(number == 0.0);
            self.doubles += u64::from((1e-12..1e18).contains(&number.abs()));
        }
    }

    fn add_frame(&mut self, frame: &Frame<'_>, bytes: &[u8]) {
        self.run.0 += 1;
        match self.framings.iter_mut().find(|(framing, _)| *framing == frame.framing) {
            Some((_, count)) => *count += 1,
            None => self.framings.push((frame.framing, 1)),
        }
        self.guids += u64::from(frame.has_leading_guid());
        if let (5, [.., last], 8) = (frame.size, bytes, bytes.len()) {
            self.eights += 1;
            self.low_eights += u64::from(last.is_ascii());
        }
    }

    fn add_plain(&mut self, bytes: &[u8]) {
        match as_text(bytes) {
            Some(text) if is_document(text) => return self.json += 1,
            Some(_) => self.text += 1,
            None => match document::read(bytes) {
                Some((Format::Cbor, _)) => self.cbor += 1,
                Some(_) => self.message_pack += 1,
                None => {}
            },
        }
        self.like_json += u64::from(bytes.is_empty() || plain::starts_like_json(bytes));
    }

    fn add_name(&mut self, name: Name) {
        if let Some((_, count)) = self.names.iter_mut().find(|(known, _)| *known == name) {
            return *count += 1;
        }
        if self.names.len() == MAX_SAMPLE_NAMES {
            self.names.retain(|&(_, count)| count > 1);
        }
        if self.names.len() < MAX_SAMPLE_NAMES {
            self.names.insert(self.names.partition_point(|it| it.0 < name), (name, 1));
        }
    }

    /// Steps of the golden ratio spread the lowest ranks evenly, and follow no period of the data.
    fn offer_example(&mut self, record: &Record<'_>, part: Part, bytes: &[u8]) {
        let rank = (self.payloads as u32).wrapping_mul(0x9e37_79b9);
        let has_dropped = self.examples.len() as u64 + 1 < self.payloads;
        if has_dropped && self.examples.last().is_some_and(|last| last.rank < rank) {
            return;
        }
        let framing = record.headers.clone().filter(|it| is_framing_header(part, it.name));
        let headers = framing.map(|it| (it.name.into(), it.value.map(Vec::from))).collect();
        let place = self.examples.partition_point(|it| it.rank < rank);
        self.examples.insert(place, Example { rank, bytes: bytes.into(), headers });
        self.examples_size += bytes.len();
        let most = MAX_SAMPLE_EXAMPLES / if self.examples_size > EXAMPLES_SIZE { 4 } else { 1 };
        for dropped in self.examples.drain(most.min(self.examples.len())..) {
            self.examples_size -= dropped.bytes.len();
        }
    }
}
