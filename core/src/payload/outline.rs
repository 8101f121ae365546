//! What can be told of binary data without its schema.

use serde::{Serialize, Serializer};
use serde_json::value::RawValue;

use super::prefix::Prefix;
use super::{Format, Frame, Framing};
use crate::schema::{JsonSink, MessageChoice, field_tree};
use crate::text::as_text;
use crate::wire::varint;

/// A shorter run of letters is too often chance.
const MIN_STRING_SIZE: i64 = 3;
const MAX_STRINGS: usize = 200;

/// A guess at data whose schema is not at hand.
#[derive(Clone, Debug, Serialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[non_exhaustive]
pub struct Outline {
    /// How it names its schema.
    pub framing: Framing,
    /// Protobuf if it parses as that, else Avro.
    pub format: Format,
    /// Protobuf's choice of message.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message_indexes: Option<Vec<u32>>,
    /// Protobuf's fields by number.
    #[serde(skip_serializing_if = "Option::is_none", serialize_with = "as_json")]
    #[cfg_attr(feature = "schemars", schemars(with = "Option<Box<RawValue>>"))]
    pub fields: Option<String>,
    /// The runs of text that have their length before them, as Avro's strings do.
    #[serde(skip_serializing_if = "Option::is_none")]
    pub strings: Option<Vec<String>>,
    /// Where in the frame's data the value starts.
    #[serde(skip)]
    pub(crate) start: usize,
}

impl Outline {
    /// `None` for bytes without a frame in which nothing is recognised.
    pub(crate) fn of(frame: &Frame<'_>) -> Option<Self> {
        let framing = frame.framing;
        let may_be_protobuf = framing != Framing::AvroSingleObject;
        let mut forms = Prefix::forms(framing).iter().chain([&Prefix::Absent]);
        let protobuf = forms.find_map(|&prefix| Self::of_protobuf(frame, prefix));
        protobuf.filter(|_| may_be_protobuf).or_else(|| {
            let strings: Vec<_> = avro_strings(&frame.data).map(|it| it.1.to_owned()).collect();
            (framing != Framing::None || !strings.is_empty()).then_some(Self {
                framing,
                format: Format::Avro,
                message_indexes: None,
                fields: None,
                strings: Some(strings),
                start: 0,
            })
        })
    }

    pub(super) fn of_protobuf(frame: &Frame<'_>, prefix: Prefix) -> Option<Self> {
        let indexes = |message: MessageChoice<'_>| match message {
            MessageChoice::Indexes(path) => (path.len() < 8
                && path.iter().all(|&index| index < 32))
            .then(|| Some(path.to_vec())),
            MessageChoice::Sorted(index) => Some(Some(vec![index])),
            _ => Some(None),
        };
        let (message_indexes, start) = prefix.read(frame, indexes).ok()?;
        let body = Some(&frame.data[start..]).filter(|body| !body.is_empty())?;
        let mut json = Vec::with_capacity(2 * body.len());
        field_tree(body, &mut JsonSink::new(&mut json)).ok()?;
        let fields = Some(String::from_utf8(json).ok()?);
        let (framing, format) = (frame.framing, Format::Protobuf);
        Some(Self { framing, format, message_indexes, fields, strings: None, start })
    }
}

fn as_json<S: Serializer>(json: &Option<String>, serializer: S) -> Result<S::Ok, S::Error> {
    let raw = json.as_deref().map(serde_json::from_str::<&RawValue>).transpose();
    raw.map_err(serde::ser::Error::custom)?.serialize(serializer)
}

/// The length-prefixed strings in `data`, each with the position of its text.
pub(super) fn avro_strings(data: &[u8]) -> impl Iterator<Item = (usize, &str)> {
    let string_at = |at| {
        let (raw, start) = varint::read_unsigned::<2>(data, at)?;
        let length = Some(varint::unzigzag(raw)).filter(|&length| length >= MIN_STRING_SIZE)?;
        let bytes = data.get(start..start + length as usize)?;
        // The first bytes rule out nearly all positions, which keeps the search linear.
        bytes.iter().take(64).all(|&byte| byte >= b' ' || byte == b'\n').then_some(())?;
        let is_wordy = |text: &&str| {
            text.len() > 8
                || text.bytes().all(|byte| (b' '..=b'~').contains(&byte))
                || text.chars().all(char::is_alphabetic)
        };
        Some((start, as_text(bytes).filter(is_wordy)?))
    };
    let mut next = 0;
    let search = move || {
        let (start, text) = (next..data.len()).find_map(string_at)?;
        next = start + text.len();
        Some((start, text))
    };
    std::iter::from_fn(search).take(MAX_STRINGS)
}
