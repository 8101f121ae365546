//! Avro's object container file.
//!
//! | Bytes | Field |
//! |---|---|
//! | 4 | signature `O b j 01` |
//! | … | a map of bytes, with `avro.schema` and `avro.codec` |
//! | 16 | a random marker |
//! | … | repeated: a count of records, a size, the records as the codec leaves them, the marker |

use std::io::Read;

use super::decode::Decoder;
use super::input::{Input, invalid_number};
use super::{Program, parse};
use crate::codec::{CodecError, Codecs, Compression};
use crate::limits::DEFAULT_MAX_BATCH_SIZE;
use crate::schema::error::{Decoding, Step};
use crate::schema::plan::{Engine, whole_or_nothing};
use crate::schema::value::utf8;
use crate::schema::{DecodeError, DecodeErrorKind, NullSink, Options, Plan, Sink, Value};

/// An Avro object container file.
#[derive(Debug)]
pub struct Container<'a> {
    bytes: &'a [u8],
    schema_text: &'a str,
    codec: &'a str,
    marker: [u8; 16],
    header_size: usize,
    program: Program,
    plan: Plan,
}

impl<'a> Container<'a> {
    /// What such a file starts with.
    pub const MAGIC: &'static [u8] = b"Obj\x01";

    /// Reads the header, and compiles the schema in it.
    pub fn open(bytes: &'a [u8]) -> Result<Self, DecodeError> {
        Self::read_header(bytes).map_err(|error| *error)
    }

    fn read_header(bytes: &'a [u8]) -> Decoding<Self> {
        let mut input = Input::new(bytes, 0);
        if input.take(Self::MAGIC.len())? != Self::MAGIC {
            return Err(DecodeError::invalid(0, "there is no signature of an Avro container"));
        }
        let (mut schema, mut codec) = (None, "null");
        while let (count @ 1.., _) = input.block()? {
            for _ in 0..count {
                let (key, value) = (input.prefixed()?, input.prefixed()?);
                let at = input.at - value.len();
                match key {
                    b"avro.schema" => schema = Some((utf8(value, at)?, at)),
                    b"avro.codec" => codec = utf8(value, at)?,
                    _ => {}
                }
            }
        }
        let (schema_text, at) =
            schema.ok_or_else(|| DecodeError::invalid(input.at, "the header has no schema"))?;
        let types =
            parse::parse(schema_text, &[]).map_err(|error| DecodeError::invalid(at, error))?;
        let program = Program::new(types);
        let (marker, plan) = (input.array()?, Plan::new(Engine::Avro(program.clone())));
        Ok(Self { bytes, schema_text, codec, marker, header_size: input.at, program, plan })
    }

    /// The text of the writer's schema.
    pub fn schema_text(&self) -> &'a str {
        self.schema_text
    }

    /// The name of the codec of its blocks.
    pub fn codec(&self) -> &'a str {
        self.codec
    }

    /// The plan of the writer's schema.
    pub fn plan(&self) -> &Plan {
        &self.plan
    }

    /// Decodes all the records into `sink`, as one list, and returns how many there are. An error in
    /// a compressed block is placed at the start of that block.
    pub fn decode(&self, options: Options, sink: &mut impl Sink) -> Result<usize, DecodeError> {
        whole_or_nothing(sink, |sink| {
            sink.detail("header", Value::Text(self.schema_text), 0..self.header_size);
            sink.begin_list();
            let count = self.read_blocks(options, sink, |_| {})?;
            sink.end_list();
            Ok(count)
        })
    }

    /// The bytes of each record.
    pub fn records(&self) -> Result<Vec<Vec<u8>>, DecodeError> {
        let mut records = Vec::new();
        let keep = |record: &[u8]| records.push(record.to_vec());
        self.read_blocks(Options::default(), &mut NullSink, keep).map_err(|error| *error)?;
        Ok(records)
    }

    fn read_blocks(
        &self,
        options: Options,
        sink: &mut impl Sink,
        mut on_record: impl FnMut(&[u8]),
    ) -> Decoding<usize> {
        let mut input = Input::new(self.bytes, self.header_size);
        let (mut records, mut empty_values) = (0, 0);
        let mut blocks = Blocks { allowance: DEFAULT_MAX_BATCH_SIZE, ..Blocks::default() };
        while input.at < self.bytes.len() {
            let (start, count, stored) = (input.at, input.length()?, input.prefixed()?);
            let span = input.at - stored.len()..input.at;
            sink.detail("count", Value::Integer(count as i64), start..span.start);
            let is_compressed = self.codec != "null";
            let block = if is_compressed {
                sink.elsewhere(Some(span.clone()));
                Input::new(blocks.decompress(self.codec, stored, span.start)?, 0)
            } else {
                Input::new(&self.bytes[..span.end], span.start)
            };
            let mut decoder = Decoder::new(&self.program.ops, block, options, sink);
            decoder.empty_values = empty_values;
            for _ in 0..count {
                let first = decoder.input.at;
                decoder.item().map_err(|mut error| {
                    error.at = if is_compressed { span.start } else { error.at };
                    error.inside_whole().within(Step::Item(records))
                })?;
                on_record(&decoder.input.bytes[first..decoder.input.at]);
                records += 1;
            }
            if decoder.input.at < decoder.input.bytes.len() {
                return Err(invalid_number(start, count as i64, "records do not fill their block"));
            }
            empty_values = decoder.empty_values;
            sink.elsewhere(None);
            if input.array()? != self.marker {
                return Err(DecodeError::invalid(span.end, "a block lacks the file's marker"));
            }
            sink.detail("marker", Value::Bytes(&self.marker), span.end..input.at);
        }
        Ok(records)
    }
}

/// Decompresses the blocks of one file, up to a limit for them all.
#[derive(Default)]
struct Blocks {
    codecs: Codecs,
    inflated: Vec<u8>,
    allowance: usize,
}

impl Blocks {
    fn decompress<'a>(
        &'a mut self,
        codec: &str,
        stored: &'a [u8],
        at: usize,
    ) -> Decoding<&'a [u8]> {
        let limit = self.allowance;
        let result = match codec {
            "deflate" => inflate(stored, limit, &mut self.inflated),
            "snappy" => unsnap(stored, limit, &mut self.codecs),
            "zstandard" => self.codecs.decompress(Compression::Zstd, 2, stored, limit),
            _ => {
                let message = format_args!("the codec `{codec}` is not supported, for the block");
                return Err(DecodeError::invalid(at, message));
            }
        };
        let block = result.map_err(|error| {
            let is_large = error == CodecError::TooLarge;
            let kind = if is_large { DecodeErrorKind::Limit } else { DecodeErrorKind::Invalid };
            DecodeError::new(kind, at, format_args!("a {codec} block cannot be read: {error}"))
        })?;
        self.allowance -= block.len();
        Ok(block)
    }
}

fn inflate<'a>(stored: &[u8], limit: usize, out: &'a mut Vec<u8>) -> Result<&'a [u8], CodecError> {
    out.clear();
    match flate2::bufread::DeflateDecoder::new(stored).take(limit as u64 + 1).read_to_end(out) {
        Ok(size) if size > limit => Err(CodecError::TooLarge),
        Ok(_) => Ok(out),
        Err(_) => Err(CodecError::Corrupt),
    }
}

/// One raw block, then the big-endian CRC-32 of its content.
fn unsnap<'a>(
    stored: &'a [u8],
    limit: usize,
    codecs: &'a mut Codecs,
) -> Result<&'a [u8], CodecError> {
    let (block, checksum) = stored.split_last_chunk().ok_or(CodecError::CutShort)?;
    let content = codecs.decompress(Compression::Snappy, 2, block, limit)?;
    let is_intact = crc32fast::hash(content) == u32::from_be_bytes(*checksum);
    is_intact.then_some(content).ok_or(CodecError::Checksum("content"))
}
