//! Compressed files as streams. One that breaks off ends there, and leaves a finding.

use std::io::{self, BufRead, BufReader, ErrorKind, Read};
use std::sync::{Arc, OnceLock};

use super::Store;
use super::growth::Allowance;
use crate::codec::zstd_reader;
use crate::finding::Finding;
use crate::log::{Form, Wrapping};
use crate::open::head::{Reader, reader};
use crate::source::{Origin, Segment, Source};

const BUFFER: usize = 128 << 10;
const ENDINGS: [(&str, &str); 6] =
    [(".gz", ""), (".gzip", ""), (".zst", ""), (".zstd", ""), (".tgz", ".tar"), (".tzst", ".tar")];

/// The name that a compressed file has once it is unpacked.
pub(in crate::open) fn without_ending(name: &str) -> Option<String> {
    ENDINGS.iter().find_map(|(ending, rest)| Some(format!("{}{rest}", name.strip_suffix(ending)?)))
}

/// What is inside a gzip or zstd file. Each scan decompresses it anew, so nothing is stored.
pub(in crate::open) fn decompressed(
    form: Form,
    file: &Segment,
    store: &Store,
    wrapping: &mut Wrapping,
) -> Segment {
    let name = file.origin.file.as_ref().map(|name| without_ending(name).unwrap_or(name.clone()));
    let (origin, file) = (Origin { file: name, ..Origin::clone(&file.origin) }, file.clone());
    let (found, allowance) = (Arc::new(OnceLock::new()), store.allowance());
    wrapping.breaks.push(found.clone());
    Segment::new(origin, None, move || {
        let input = buffered((file.open)()?);
        let decoder: Reader = if form == Form::Gzip {
            Box::new(Gzip::new(input))
        } else {
            Box::new(zstd_reader(input))
        };
        Ok(Source::Stream(tolerant(
            decoder,
            format!("The {} data", form.name()),
            file.origin.clone(),
            found.clone(),
            allowance.clone(),
        )))
    })
}

/// An error of the host's, which must not pass for damage on its way through a decoder.
#[derive(Debug, thiserror::Error)]
#[error(transparent)]
struct HostError(io::Error);

struct Marked(Reader);

impl Read for Marked {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.0.read(buffer) {
                Err(error) if error.kind() == ErrorKind::Interrupted => {}
                read => return read.map_err(|error| io::Error::other(HostError(error))),
            }
        }
    }
}

/// The input of a decoder that is given to [`tolerant`].
pub(super) fn buffered(source: Source) -> impl BufRead + Send + 'static {
    BufReader::with_capacity(BUFFER, Marked(reader(source)))
}

/// Ends `decoder` at its first error, which goes to `found` as a sentence about `subject`.
pub(super) fn tolerant(
    decoder: Reader,
    subject: String,
    origin: Arc<Origin>,
    found: Arc<OnceLock<Finding>>,
    allowance: Arc<Allowance>,
) -> Reader {
    Box::new(Tolerant {
        decoder: Some(decoder),
        subject,
        origin,
        found,
        allowance,
        done: 0,
        zeros: 0,
    })
}

struct Tolerant {
    decoder: Option<Reader>,
    subject: String,
    origin: Arc<Origin>,
    found: Arc<OnceLock<Finding>>,
    allowance: Arc<Allowance>,
    done: u64,
    /// Those that it has ended with so far.
    zeros: u64,
}

impl Read for Tolerant {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let error = match self.decoder.as_mut().map_or(Ok(0), |decoder| decoder.read(buffer)) {
            Ok(read) => {
                self.done += read as u64;
                return self.allowance.spend(&buffer[..read], &mut self.zeros).map(|()| read);
            }
            Err(error) => error,
        };
        let error = match error.downcast::<HostError>() {
            Ok(HostError(error)) => return Err(error),
            Err(error) => error,
        };
        let fault = if error.kind() == ErrorKind::UnexpectedEof {
            "is cut short".into()
        } else {
            format!("is damaged ({error})")
        };
        let message =
            format!("{} {fault}, after {} bytes of its contents.", self.subject, self.done);
        self.found.get_or_init(|| super::broken(&self.origin, message));
        self.decoder = None;
        Ok(0)
    }
}

/// One member after another. Like `gzip`, it passes over the zeros that `tar` may pad them with.
struct Gzip<R>(Option<flate2::bufread::GzDecoder<R>>);

impl<R: BufRead> Gzip<R> {
    fn new(input: R) -> Self {
        Self(Some(flate2::bufread::GzDecoder::new(input)))
    }
}

impl<R: BufRead> Read for Gzip<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(member) = self.0.as_mut() {
            let read = member.read(buffer)?;
            if read > 0 || buffer.is_empty() {
                return Ok(read);
            }
            let Some(mut input) = self.0.take().map(|member| member.into_inner()) else { break };
            while let zeros @ 1.. = input.fill_buf()?.iter().take_while(|&&byte| byte == 0).count()
            {
                input.consume(zeros);
            }
            if !input.fill_buf()?.is_empty() {
                *self = Self::new(input);
            }
        }
        Ok(0)
    }
}
