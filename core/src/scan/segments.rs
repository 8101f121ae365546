//! Scans segments in turn.

use std::io::{self, ErrorKind};

use super::scanner::Scanner;
use super::{Expected, Piece, ReadOptions, Stream};
use crate::broker_files::FileName;
use crate::source::{Origin, ReadError, Segment, Source};

/// The pieces of all `segments`, each of which is opened when its turn comes.
pub(crate) fn pieces(segments: Vec<Segment>, options: ReadOptions) -> Stream<Piece> {
    let by_name = |segment: Segment| {
        let base = segment.origin.file.as_deref().and_then(FileName::base_offset);
        (segment, base.map(|base| Expected::of_lone(Some(base))))
    };
    Pieces::of(segments.into_iter().map(by_name).collect(), options)
}

/// The pieces of one segment of a broker's, without the batches that contradict what is `expected`.
pub(crate) fn segment_pieces(
    segment: Segment,
    expected: Option<Expected>,
    options: ReadOptions,
) -> Stream<Piece> {
    Pieces::of(vec![(segment, expected)], options)
}

struct Pieces {
    segments: std::vec::IntoIter<(Segment, Option<Expected>)>,
    options: ReadOptions,
    scanner: Option<Scanner>,
    /// Whether the current segment is shorter than it was when it was listed.
    has_shrunk: bool,
    progress: u64,
}

impl Pieces {
    fn of(segments: Vec<(Segment, Option<Expected>)>, options: ReadOptions) -> Stream<Piece> {
        let segments = segments.into_iter();
        Box::new(Self { segments, options, scanner: None, has_shrunk: false, progress: 0 })
    }

    fn try_next(&mut self) -> Result<Option<Piece>, ReadError> {
        let failure = |origin: &Origin, cause| ReadError { file: origin.file.clone(), cause };
        loop {
            if let Some(scanner) = &mut self.scanner {
                if let Some(piece) =
                    scanner.next_piece().map_err(|cause| failure(scanner.origin(), cause))?
                {
                    return Ok(Some(piece));
                }
                if self.has_shrunk {
                    let problem = "it shrank after it was opened; copy it, and read the copy";
                    let cause = io::Error::new(ErrorKind::UnexpectedEof, problem);
                    return Err(failure(scanner.origin(), cause));
                }
                self.progress = scanner.progress();
                self.scanner = None;
            }
            let Some((segment, expected)) = self.segments.next() else { return Ok(None) };
            let source = (segment.open)().map_err(|cause| failure(&segment.origin, cause))?;
            self.has_shrunk =
                matches!(&source, Source::Seekable(file) if Some(file.size()) < segment.size);
            let scanner = Scanner::new(source, segment.origin, &self.options, self.progress);
            self.scanner = Some(scanner.expecting(expected));
        }
    }
}

impl Iterator for Pieces {
    type Item = Result<Piece, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        let next = self.try_next();
        if next.is_err() {
            (self.scanner, self.segments) = (None, Vec::new().into_iter());
        }
        next.transpose()
    }
}
