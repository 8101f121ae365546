//! Which bytes of a payload hold which field.

use std::ops::Range;

use super::diagnose::Effort;
use super::outline::avro_strings;
use super::prefix::Prefix;
use super::{Format, Frame, Framing, Known, Outline, Payload, Reader};
use crate::finding::Code;
use crate::schema::{ByteMap, MappedField, NullSink, Options, field_tree};

/// A span of a payload.
pub(crate) struct Piece {
    pub span: Range<usize>,
    /// Within the payload; empty for the whole of its value.
    pub path: String,
    /// `None` for bytes that are shown as they are.
    pub json: Option<String>,
    pub meaning: Option<String>,
    /// It is a secret that was not asked for.
    pub is_hidden: bool,
}

/// Pieces in order, that cover every byte once.
#[derive(Default)]
struct Pieces(Vec<Piece>);

impl Pieces {
    fn end(&self) -> usize {
        self.0.last().map_or(0, |piece| piece.span.end)
    }

    fn push(
        &mut self,
        span: Range<usize>,
        path: &str,
        json: Option<String>,
        meaning: Option<String>,
    ) {
        if span.start >= self.end() && !span.is_empty() {
            self.fill(span.start, "bytes");
            self.0.push(Piece { span, path: path.into(), json, meaning, is_hidden: false });
        }
    }

    fn fill(&mut self, end: usize, path: &str) {
        if end > self.end() {
            self.0.push(Piece {
                span: self.end()..end,
                path: path.into(),
                json: None,
                meaning: None,
                is_hidden: false,
            });
        }
    }

    fn add_fields(&mut self, map: ByteMap, base: usize) {
        for MappedField { start, end, path, detail, json } in map.into_fields() {
            let path = match detail {
                Some(detail) if path.is_empty() => format!("({detail})"),
                Some(detail) => format!("{path}.({detail})"),
                None => path,
            };
            self.push(base + start..base + end, &path, Some(json), None);
        }
    }

    fn add_frame(&mut self, frame: &Frame<'_>, bytes: &[u8], schema: Option<&Known>) {
        let number = |at: usize| Some(bytes[at].to_string());
        let id_at = match frame.framing {
            _ if frame.size == 0 => return,
            Framing::AvroSingleObject | Framing::Glue => 2,
            _ => 1,
        };
        let framing = Some(frame.framing.name().into());
        if frame.framing == Framing::AvroSingleObject {
            self.push(0..2, "(magic)", None, framing);
        } else {
            self.push(0..1, "(magic)", number(0), framing);
        }
        if frame.framing == Framing::Glue {
            self.push(
                1..2,
                "(compression)",
                number(1),
                Some(if bytes[1] == 0 { "none" } else { "zlib" }.into()),
            );
        }
        let json = frame.id.and_then(|id| serde_json::to_string(&id).ok());
        let name = if frame.id.is_some() { "(schema_id)" } else { "(fingerprint)" };
        self.push(id_at..frame.size, name, json, schema.map(Known::title));
    }

    /// As far as `schema` gets, which shows where a reading goes astray.
    fn add_data(&mut self, frame: &Frame<'_>, schema: &Known, shown: Options) {
        let Ok(plans) = &schema.plans else { return };
        let read = frame
            .decode(schema, shown, |_| Ok(None), &mut NullSink)
            .map(|read| (read.plan, read.start));
        let guess = || match schema.format() {
            Format::Protobuf => {
                Prefix::forms(frame.framing).iter().find_map(|form| form.choose(frame, plans).ok())
            }
            _ => Some((plans.first()?, 0)),
        };
        let Some((plan, start)) = read.ok().or_else(guess) else { return };
        let base = frame.size + start;
        self.push(
            frame.size..base,
            "(message)",
            plan.message_indexes().map(|it| format!("{it:?}").replace(' ', "")),
            plan.full_name().map(Into::into),
        );
        let (mut map, options) = (
            ByteMap::default(),
            Options { unprefixed_bytes: frame.framing.is_confluent(), ..shown },
        );
        let _ = plan.decode(&frame.data[start..], options, &mut map);
        self.add_fields(map, base);
    }

    fn add_outline(&mut self, frame: &Frame<'_>, outline: &Outline) {
        let base = frame.size + outline.start;
        if outline.format == Format::Protobuf {
            let indexes =
                outline.message_indexes.as_ref().and_then(|it| serde_json::to_string(it).ok());
            self.push(frame.size..base, "(message)", indexes, None);
            let mut map = ByteMap::default();
            let _ = field_tree(&frame.data[outline.start..], &mut map);
            return self.add_fields(map, base);
        }
        for (index, (at, text)) in avro_strings(&frame.data).enumerate() {
            self.push(base + at..base + at + text.len(), &format!("strings[{index}]"), None, None);
        }
    }
}

impl Reader<'_> {
    /// The pieces of a payload; none if it has no structure that is known.
    pub(crate) fn byte_map(&self, payload: Payload<'_>, effort: Effort) -> Vec<Piece> {
        if let Some(topic) = self.kafkas_topic(payload) {
            return self.internal_byte_map(topic, payload);
        }
        let (decoding, bytes) = (self.decoding(), payload.bytes.unwrap_or_default());
        let claimed = self.profile(payload.part).frame(&payload);
        if self.is_internal
            || claimed.is_none() && effort == Effort::Quick && !self.is_judged(payload.part)
        {
            return Vec::new();
        }
        let reading = self.diagnose(payload, effort).best;
        let is_in_place = reading.is_sound
            || matches!(
                reading.cause,
                None | Some(
                    Code::BareAvro
                        | Code::BareAvroLeadingZero
                        | Code::BareProtobuf
                        | Code::UnknownId
                        | Code::WrongSchemaId
                        | Code::LittleEndianId
                        | Code::Glue
                        | Code::Apicurio8ByteId
                        | Code::ApicurioIdInHeaders
                        | Code::AvroSingleObject
                )
            );
        let content = reading.content.as_ref().filter(|_| is_in_place);
        let message = content.and_then(|it| it.plan.message_indexes().and(it.plan.full_name()));
        let frame = match claimed.filter(|_| reading.framing != Framing::None) {
            Some(frame) => frame,
            None if is_in_place && (content.is_some() || effort == Effort::Thorough) => {
                Frame::bare(bytes, message.unwrap_or_default())
            }
            None => return Vec::new(),
        };
        let own = decoding.schema_of(&frame, &self.profile(payload.part).subject).ok().flatten();
        let mut pieces = Pieces::default();
        pieces.add_frame(&frame, bytes, own.as_deref());
        let is_stored = matches!(frame.data, std::borrow::Cow::Borrowed(_)) && !frame.is_avro_json;
        if !is_stored || frame.framing == Framing::AvroContainer {
            pieces.push(
                frame.size..bytes.len(),
                "(data)",
                reading.json(decoding, payload.part),
                None,
            );
            return pieces.0;
        }
        match content
            .and_then(|it| it.schema.clone())
            .or(own)
            .or(decoding.named(payload.part).cloned())
        {
            Some(schema) => pieces.add_data(
                &frame,
                &schema,
                Options { unknown_fields: true, ..decoding.shown() },
            ),
            None if crate::text::as_text(&frame.data).is_some() => {}
            None => {
                Outline::of(&frame).iter().for_each(|outline| pieces.add_outline(&frame, outline))
            }
        }
        let is_unread = reading.is_broken() && reading.cause != Some(Code::UnknownId);
        pieces.fill(bytes.len(), if is_unread { "(unread)" } else { "bytes" });
        pieces.0
    }
}
