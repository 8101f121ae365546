//! gzip: one or more members, each laid out like this (RFC 1952, little-endian).
//!
//! | Bytes | Field |
//! |---|---|
//! | 3 | signature `1f 8b`, and method 8 |
//! | 1 | flags: 2 header checksum, 4 extra field, 8 name, 16 comment |
//! | 6 | time, level, operating system |
//! | … | the optional fields: extra, name, comment, header checksum |
//! | … | deflate data |
//! | 4 | CRC-32 of the content |
//! | 4 | size of the content |

use flate2::{Decompress, FlushDecompress, Status};

use super::backend::Backend;
use super::{CodecError, Output, take, take_array, take_signature};

pub(super) const MAGIC: &[u8] = &[0x1f, 0x8b, 8];

const HAS_HEADER_CHECKSUM: u8 = 2;
const HAS_EXTRA: u8 = 4;
const HAS_NAME: u8 = 8;
const HAS_COMMENT: u8 = 16;

pub(super) fn decompress(
    backend: &mut Backend,
    inflater: &mut Option<Decompress>,
    mut input: &[u8],
    output: &mut Output,
) -> Result<(), CodecError> {
    if let Some(result) = backend.gunzip_single_member(input, output) {
        return result;
    }
    let inflater = inflater.get_or_insert_with(|| Decompress::new(false));
    loop {
        let start = output.filled().len();
        skip_header(&mut input)?;
        inflate(inflater, &mut input, output)?;
        check_trailer(&mut input, &output.filled()[start..])?;
        // Like Java, ignore trailing bytes that are not another member.
        if !input.starts_with(MAGIC) {
            return Ok(());
        }
    }
}

fn skip_header(input: &mut &[u8]) -> Result<(), CodecError> {
    take_signature(input, MAGIC)?;
    let [flags, ..] = take_array::<7>(input)?;
    if flags & HAS_EXTRA != 0 {
        let length = u16::from_le_bytes(take_array(input)?);
        take(input, length.into())?;
    }
    for string in [HAS_NAME, HAS_COMMENT] {
        if flags & string != 0 {
            let length = memchr::memchr(0, input).ok_or(CodecError::CutShort)?;
            take(input, length + 1)?;
        }
    }
    if flags & HAS_HEADER_CHECKSUM != 0 {
        take(input, 2)?;
    }
    Ok(())
}

fn inflate(
    inflater: &mut Decompress,
    input: &mut &[u8],
    output: &mut Output,
) -> Result<(), CodecError> {
    inflater.reset(false);
    loop {
        let (read_before, written_before) = (inflater.total_in(), inflater.total_out());
        let room = output.guess_room(written_before as usize / 4);
        let status = inflater
            .decompress(input, room, FlushDecompress::None)
            .map_err(|_| CodecError::Corrupt)?;
        let written = (inflater.total_out() - written_before) as usize;
        let had_room_left = written < room.len();
        take(input, (inflater.total_in() - read_before) as usize)?;
        output.commit(written)?;
        match status {
            Status::StreamEnd => return Ok(()),
            _ if had_room_left => return Err(CodecError::CutShort),
            _ => {}
        }
    }
}

fn check_trailer(input: &mut &[u8], content: &[u8]) -> Result<(), CodecError> {
    let checksum = u32::from_le_bytes(take_array(input)?);
    let size = u32::from_le_bytes(take_array(input)?);
    if checksum != crc32fast::hash(content) || size != content.len() as u32 {
        return Err(CodecError::Checksum("content"));
    }
    Ok(())
}
