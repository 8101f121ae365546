//! Puts a frame around data.

use std::borrow::Cow;
use std::io::Write;

use flate2::write::ZlibEncoder;

use super::frame::{
    GLUE, GLUE_ZLIB, SINGLE_OBJECT, apicurio_header, apicurio_type_header, confluent_header,
};
use super::prefix::{Prefix, short_name};
use super::{Content, Framing, Part, Payload, SchemaId, Wanted};
use crate::schema::Guid;
use crate::text::spelt;
use crate::wire::varint;

/// A framing, with the choices that it leaves open.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Target {
    pub framing: Framing,
    pub has_long_id: bool,
    pub is_compressed: bool,
}

/// A payload, and the headers that belong to it.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Framed {
    pub bytes: Vec<u8>,
    pub headers: Vec<(String, Vec<u8>)>,
}

impl Framed {
    /// Keeps Apicurio's content id a content id, since as a global id the number means another
    /// schema.
    pub fn keep_numbering_of(&mut self, old: Payload<'_>) {
        if matches!(old.wanted(), Some(Wanted::ContentId(_))) {
            self.headers
                .iter_mut()
                .for_each(|(name, _)| *name = name.replace("globalId", "contentId"));
        }
    }
}

/// What goes into a frame.
pub(crate) enum Data<'a> {
    Known(&'a Content),
    /// Bytes whose schema is not at hand, and Confluent's indexes if they look like Protobuf.
    Opaque(&'a [u8], Option<&'a [u32]>),
}

/// Whether a header is part of some framing of `part`.
#[inline]
pub(crate) fn is_framing_header(part: Part, name: &[u8]) -> bool {
    name == confluent_header(part).as_bytes() || apicurio_header(part, name).is_some()
}

impl Target {
    /// An error says what is missing.
    pub fn write(
        self,
        part: Part,
        id: Option<SchemaId>,
        data: &Data<'_>,
    ) -> Result<Framed, String> {
        let (mut framed, body) = (Framed::default(), data.body(self.framing));
        let out = &mut framed.bytes;
        match (self.framing, id) {
            (Framing::None, _) => {}
            (Framing::Confluent, Some(id)) => *out = confluent(id, data)?,
            (Framing::ConfluentHeader, Some(id)) => {
                framed.headers.push((confluent_header(part).into(), confluent(id, data)?))
            }
            (Framing::Apicurio, Some(SchemaId::Number(id))) => {
                out.push(0);
                if self.has_long_id {
                    out.extend(id.to_be_bytes())
                } else {
                    out.extend(short(id)?)
                }
                data.write_prefix(Prefix::TypeName, out)?;
            }
            (Framing::ApicurioHeader, Some(SchemaId::Number(id))) => {
                framed
                    .headers
                    .push((format!("apicurio.{}.globalId", part.name()), id.to_be_bytes().into()));
                if let Data::Known(content) = data
                    && content.plan.message_indexes().is_some()
                {
                    framed.headers.push((
                        apicurio_type_header(part).into(),
                        short_name(&content.plan).into(),
                    ));
                }
            }
            (Framing::Glue, Some(SchemaId::Guid(id))) => return self.glue(id, data),
            (Framing::AvroSingleObject, _) => {
                let fingerprint = data.content().and_then(|it| it.schema.as_ref()?.fingerprint);
                out.extend(SINGLE_OBJECT);
                out.extend(fingerprint.ok_or("this framing needs an Avro schema")?.to_le_bytes());
            }
            (Framing::AvroContainer, _) => return container(data),
            (Framing::Glue, _) => {
                return Err(spelt(
                    "Glue needs the UUID of a schema version; give {--schema-id} or {--map}",
                ));
            }
            _ => {
                return Err(spelt(
                    "this framing needs the schema's number in a registry; give {--schema-id} or {--map}",
                ));
            }
        }
        framed.bytes.extend_from_slice(&body);
        Ok(framed)
    }

    fn glue(self, id: Guid, data: &Data<'_>) -> Result<Framed, String> {
        let mut bytes =
            [&[GLUE, if self.is_compressed { GLUE_ZLIB } else { 0 }], &id.0[..]].concat();
        let mut body = Vec::new();
        data.write_prefix(Prefix::Sorted, &mut body)?;
        body.extend_from_slice(&data.body(Framing::Glue));
        if self.is_compressed {
            let mut encoder = ZlibEncoder::new(Vec::new(), flate2::Compression::default());
            body = encoder
                .write_all(&body)
                .and_then(|()| encoder.finish())
                .map_err(|error| error.to_string())?;
        }
        bytes.extend(body);
        Ok(Framed { bytes, headers: Vec::new() })
    }
}

impl Data<'_> {
    fn content(&self) -> Option<&Content> {
        if let Self::Known(content) = self { Some(content) } else { None }
    }

    fn body(&self, framing: Framing) -> Cow<'_, [u8]> {
        match self {
            Self::Opaque(body, _) => (*body).into(),
            Self::Known(Content { schema: Some(schema), body, .. })
                if schema.is_bytes && framing.is_confluent() =>
            {
                body[varint::read_unsigned::<5>(body, 0).map_or(0, |(_, end)| end)..].into()
            }
            Self::Known(content) => content.body[..].into(),
        }
    }

    fn write_prefix(&self, prefix: Prefix, out: &mut Vec<u8>) -> Result<(), String> {
        match self {
            Self::Known(content) => prefix.write(&content.plan, out),
            Self::Opaque(_, None) => {}
            Self::Opaque(_, Some(indexes)) if prefix == Prefix::Zigzag => {
                super::prefix::write_indexes(indexes, out)
            }
            Self::Opaque(..) => {
                return Err(spelt("this framing needs the Protobuf schema; use {--schemas}"));
            }
        }
        Ok(())
    }
}

fn short(id: u64) -> Result<[u8; 4], String> {
    Ok(i32::try_from(id).map_err(|_| format!("the id {id} does not fit in 4 bytes"))?.to_be_bytes())
}

fn confluent(id: SchemaId, data: &Data<'_>) -> Result<Vec<u8>, String> {
    let mut out = match id {
        SchemaId::Number(id) => [&[0], &short(id)?[..]].concat(),
        SchemaId::Guid(Guid(guid)) => [&[1], &guid[..]].concat(),
    };
    data.write_prefix(Prefix::Zigzag, &mut out)?;
    Ok(out)
}

/// A file of one record. Its sync marker is the schema's GUID, so that the output is repeatable.
fn container(data: &Data<'_>) -> Result<Framed, String> {
    let is_whole = |schema: &&std::sync::Arc<super::Known>| {
        schema.fingerprint.is_some() && schema.definition.references.is_empty()
    };
    let schema = data.content().and_then(|it| it.schema.as_ref()).filter(is_whole);
    let schema = schema.ok_or("this framing needs an Avro schema that refers to no other")?;
    let sized = |bytes: &[u8]| {
        let mut out = Vec::new();
        varint::write(&mut out, bytes.len() as i64);
        [&out, bytes].concat()
    };
    let (one, end, sync): (&[u8], &[u8], _) = (&[2], &[0], &schema.guid.0[..]);
    let metadata = [sized(b"avro.schema"), sized(schema.definition.text.as_bytes())].concat();
    let block = sized(&data.body(Framing::AvroContainer));
    let bytes =
        [crate::schema::Container::MAGIC, one, &metadata, end, sync, one, &block, sync].concat();
    Ok(Framed { bytes, headers: Vec::new() })
}
