//! Records as kcat's `-f` prints them, with their stored bytes.

use crate::finding::Finding;
use crate::payload::Decoding;
use crate::record::{Batch, Records};
use crate::scan::{Job, Scope};
use crate::source::Origin;
use crate::text::json::Json;
use crate::text::preview;

const CODES: &str = "sSRkKThtpo";

enum Piece {
    Byte(u8),
    /// One of [`CODES`].
    Code(u8),
}

pub(crate) struct FormattedRecords {
    pieces: Vec<Piece>,
    /// Whether the bytes are escaped, for a terminal.
    escapes: bool,
    decoding: Decoding,
}

impl FormattedRecords {
    pub fn new(format: &str, escapes: bool, decoding: Decoding) -> Result<Self, String> {
        let (mut pieces, mut rest) = (Vec::new(), format.as_bytes());
        let hex = |digit: &u8| char::from(*digit).to_digit(16).map(|it| it as u8);
        loop {
            let (piece, length) = match rest {
                [] => return Ok(Self { pieces, escapes, decoding }),
                [b'%', b'%', ..] => (Piece::Byte(b'%'), 2),
                [b'%', code, ..] if CODES.as_bytes().contains(code) => (Piece::Code(*code), 2),
                [b'%', ..] => {
                    let code =
                        String::from_iter(format[format.len() - rest.len()..].chars().take(2));
                    return Err(format!(
                        "`{}` is none of kcat's codes; there are %s value, %k key, %h headers, %t topic, %p partition, %o offset, %T timestamp, %S and %K their sizes, %R the value's size in 4 bytes, and %%",
                        preview(code.as_bytes(), 8)
                    ));
                }
                [b'\\', b'n', ..] => (Piece::Byte(b'\n'), 2),
                [b'\\', b'r', ..] => (Piece::Byte(b'\r'), 2),
                [b'\\', b't', ..] => (Piece::Byte(b'\t'), 2),
                [b'\\', b'x', digits @ ..] if let Some(first) = digits.first().and_then(hex) => {
                    match digits.get(1).and_then(hex) {
                        Some(second) => (Piece::Byte(first << 4 | second), 4),
                        None => (Piece::Byte(first), 3),
                    }
                }
                [b'\\', other, ..] => (Piece::Byte(*other), 2),
                [other, ..] => (Piece::Byte(*other), 1),
            };
            pieces.push(piece);
            rest = &rest[length..];
        }
    }

    #[inline]
    fn write(&self, bytes: Option<&[u8]>, out: &mut Vec<u8>) {
        match bytes.unwrap_or_default() {
            bytes if self.escapes => out.extend(preview(bytes, usize::MAX).bytes()),
            bytes => out.extend_from_slice(bytes),
        }
    }
}

impl Job for FormattedRecords {
    type Output = Vec<u8>;
    type Scratch = ();

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn takes_merged_batches(&self) -> bool {
        true
    }

    fn takes_mixed_partitions(&self) -> bool {
        true
    }

    fn hidden_secrets(&self, origin: &Origin, records: Records<'_>) -> Option<Finding> {
        let has_values = self.pieces.iter().any(|piece| matches!(piece, Piece::Code(b's')));
        has_values.then(|| self.decoding.secrecy(Some(origin)).warning(records))?
    }

    fn visit(
        &self,
        origin: &Origin,
        batch: &Batch<'_>,
        records: Records<'_>,
        (): &mut (),
        out: &mut Vec<u8>,
    ) {
        let secrecy = self.decoding.secrecy(Some(origin));
        let size = |bytes: Option<&[u8]>| bytes.map_or(-1, |it| it.len() as i32);
        let number = |number: i64, out: &mut Vec<u8>| _ = Json(out).integer(number);
        for record in records.iter() {
            let value = secrecy.shown(record.value);
            for piece in &self.pieces {
                match *piece {
                    Piece::Byte(byte) => out.push(byte),
                    Piece::Code(b's') => self.write(value, out),
                    Piece::Code(b'k') => self.write(record.key, out),
                    Piece::Code(b'S') => number(size(value).into(), out),
                    Piece::Code(b'K') => number(size(record.key).into(), out),
                    Piece::Code(b'R') => self.write(Some(&size(value).to_be_bytes()), out),
                    Piece::Code(b'T') => number(record.timestamp, out),
                    Piece::Code(b't') => {
                        self.write(origin.topic.as_deref().map(str::as_bytes), out)
                    }
                    Piece::Code(b'p') => {
                        number(batch.partition_of(origin, &record).unwrap_or(-1).into(), out)
                    }
                    Piece::Code(b'o') => {
                        number(if origin.lacks_offsets { -1 } else { record.offset }, out)
                    }
                    Piece::Code(_) => {
                        for (place, header) in record.headers.clone().enumerate() {
                            out.extend((place > 0).then_some(b','));
                            self.write(Some(header.name), out);
                            out.push(b'=');
                            self.write(header.value.or(Some(b"NULL")), out);
                        }
                    }
                }
            }
        }
    }
}
