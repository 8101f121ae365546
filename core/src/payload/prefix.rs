//! How a frame says which message of a Protobuf file its data is.
//!
//! | Form | Layout |
//! |---|---|
//! | Confluent | a count and that many indexes, all zigzag varints; `00` alone is the first message |
//! | Confluent, deprecated | the same in unsigned varints |
//! | Apicurio | a varint length, then a message whose field 1 is the type's name |
//! | Glue | one unsigned varint into all the file's messages, sorted by full name |

use super::{Frame, Framing};
use crate::limits::MAX_SCHEMA_DEPTH;
use crate::schema::{MessageChoice, Plan};
use crate::wire::varint;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Prefix {
    Zigzag,
    Unsigned,
    TypeName,
    Sorted,
    /// The data starts at once.
    Absent,
}

/// Why a prefix chooses no message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum BadPrefix {
    CutShort,
    NoSuchMessage,
}

impl Prefix {
    /// The forms that a framing is written with, the usual one first.
    pub fn forms(framing: Framing) -> &'static [Self] {
        match framing {
            Framing::Confluent => &[Self::Zigzag, Self::Unsigned, Self::TypeName],
            Framing::Apicurio => &[Self::TypeName, Self::Zigzag],
            // With the name from Apicurio 3 on.
            Framing::ApicurioHeader => &[Self::TypeName, Self::Absent],
            Framing::Glue => &[Self::Sorted],
            _ => &[Self::Absent],
        }
    }

    /// The chosen plan, and where in the frame's data the message starts.
    #[inline]
    pub fn choose<'p>(
        self,
        frame: &Frame<'_>,
        plans: &'p [Plan],
    ) -> Result<(&'p Plan, usize), BadPrefix> {
        self.read(frame, |message| message.choose(plans).ok())
    }

    /// Hands the choice to `take`, because indexes live only on the stack.
    #[inline]
    pub fn read<T>(
        self,
        frame: &Frame<'_>,
        mut take: impl FnMut(MessageChoice<'_>) -> Option<T>,
    ) -> Result<(T, usize), BadPrefix> {
        let data = &frame.data[..];
        let (taken, end) = match self {
            Self::Zigzag if data.first() == Some(&0) => (take(MessageChoice::Indexes(&[0])), 1),
            Self::Zigzag | Self::Unsigned => self.read_indexes(data, take)?,
            Self::Sorted => {
                let (index, end) = self.number(data, 0)?;
                (take(MessageChoice::Sorted(index)), end)
            }
            Self::TypeName => {
                let (name, end) = type_name(data).ok_or(BadPrefix::NoSuchMessage)?;
                (take(MessageChoice::Name(name)), end)
            }
            Self::Absent if frame.message.is_empty() => (take(MessageChoice::First), 0),
            Self::Absent if frame.framing == Framing::ConfluentHeader => {
                (Self::Zigzag.read_indexes(frame.message, take)?.0, 0)
            }
            Self::Absent => {
                // Apicurio names Java's class, as in `example.Outer$Alarm`, whose package need not
                // be the schema's.
                let name = std::str::from_utf8(frame.message).unwrap_or_default();
                let name = name.rsplit('$').next().unwrap_or(name);
                let is_class = frame.framing == Framing::ApicurioHeader;
                let simple_name = name.rsplit_once('.').filter(|_| is_class).map(|it| it.1);
                (
                    take(MessageChoice::Name(name))
                        .or_else(|| take(MessageChoice::Name(simple_name?))),
                    0,
                )
            }
        };
        Ok((taken.ok_or(BadPrefix::NoSuchMessage)?, end))
    }

    fn read_indexes<T>(
        self,
        bytes: &[u8],
        take: impl FnOnce(MessageChoice<'_>) -> T,
    ) -> Result<(T, usize), BadPrefix> {
        let mut path = [0; MAX_SCHEMA_DEPTH];
        let (count, mut at) = self.number(bytes, 0)?;
        let path = path.get_mut(..count.max(1) as usize).ok_or(BadPrefix::NoSuchMessage)?;
        for index in &mut path[..count as usize] {
            (*index, at) = self.number(bytes, at)?;
        }
        Ok((take(MessageChoice::Indexes(path)), at))
    }

    fn number(self, bytes: &[u8], at: usize) -> Result<(u32, usize), BadPrefix> {
        let is_near_end = bytes.len() < at + 5;
        let failure = if is_near_end { BadPrefix::CutShort } else { BadPrefix::NoSuchMessage };
        let (raw, end) = varint::read_unsigned::<5>(bytes, at).ok_or(failure)?;
        let number = if self == Self::Zigzag { varint::unzigzag(raw) } else { raw as i64 };
        Ok((number.try_into().map_err(|_| BadPrefix::NoSuchMessage)?, end))
    }

    /// Appends the choice of `plan`; nothing unless it is Protobuf.
    pub fn write(self, plan: &Plan, out: &mut Vec<u8>) {
        let Some(indexes) = plan.message_indexes() else { return };
        match self {
            Self::Absent => {}
            Self::Sorted => write_unsigned(out, plan.sorted_index().unwrap_or(0).into()),
            Self::TypeName => {
                let (name, mut reference) = (short_name(plan), vec![0x0a]);
                write_unsigned(&mut reference, name.len() as u64);
                reference.extend_from_slice(name.as_bytes());
                write_unsigned(out, reference.len() as u64);
                out.extend(reference);
            }
            Self::Zigzag | Self::Unsigned => write_indexes(indexes, out),
        }
    }
}

pub(super) fn write_indexes(indexes: &[u32], out: &mut Vec<u8>) {
    let indexes = if indexes == [0] { &[] } else { indexes };
    varint::write(out, indexes.len() as i64);
    indexes.iter().for_each(|&index| varint::write(out, index.into()));
}

pub(super) fn short_name(plan: &Plan) -> &str {
    plan.full_name().and_then(|name| name.rsplit('.').next()).unwrap_or_default()
}

fn write_unsigned(out: &mut Vec<u8>, number: u64) {
    varint::write(out, varint::unzigzag(number));
}

fn type_name(data: &[u8]) -> Option<(&str, usize)> {
    let (length, start) = varint::read_unsigned::<2>(data, 0)?;
    let end = start + length as usize;
    let field = data.get(start..end)?.strip_prefix(&[0x0a])?;
    let (name_length, at) = varint::read_unsigned::<2>(field, 0)?;
    let name = std::str::from_utf8(&field[at..]).ok()?;
    (name.len() as u64 == name_length && !name.is_empty()).then_some((name, end))
}
