//! The forms that an input comes in, and what a log remembers of how it was opened.

use std::str::FromStr;
use std::sync::{Arc, OnceLock};

use serde::{Serialize, Serializer};

use super::Log;
use crate::finding::Finding;
use crate::scan::{Filter, Piece, Stream};

macro_rules! forms {
    ($($variant:ident = $name:literal: $title:literal,)*) => {
        /// What an input is, or one layer around it. `docs/inputs.md` describes them.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[non_exhaustive]
        pub enum Form {
            $(#[doc = concat!("Read as ", $title, ".")] $variant,)*
        }

        impl Form {
            /// Every form.
            pub const ALL: &[Form] = &[$(Form::$variant),*];

            /// The name in JSON, and after `--as`.
            pub fn name(self) -> &'static str {
                match self {
                    $(Form::$variant => $name,)*
                }
            }

            /// What to call it in a sentence.
            pub fn title(self) -> &'static str {
                match self {
                    $(Form::$variant => $title,)*
                }
            }
        }
    };
}

forms! {
    Batches = "batches": "record batches",
    Payload = "payload": "the raw bytes of one key or value",
    Capture = "capture": "a packet capture",
    Request = "request": "a request",
    Response = "response": "a response",
    Hex = "hex": "hex",
    SwappedHex = "swapped-hex": "hex with each pair of bytes swapped",
    Dump = "dump": "a hex dump",
    Decimal = "decimal": "a list of decimal bytes",
    Octal = "octal": "a list of octal bytes",
    Escaped = "escaped": "a string with escapes",
    Base64 = "base64": "base64",
    Utf16 = "utf-16": "UTF-16 text",
    KcatJson = "kcat-json": "kcat's JSON",
    KcatDump = "kcat-dump": "kcat's binary dump",
    Rpk = "rpk": "rpk's JSON",
    Lambda = "lambda": "an AWS Lambda event",
    RestProxy = "rest-proxy": "a REST Proxy's JSON",
    RecordscopeJson = "recordscope-json": "recordscope's JSON",
    Printed = "printed": "printed records",
    Console = "console": "the console consumer's values",
    RecordSet = "record-set": "a record set behind its size",
    Gzip = "gzip": "a gzip file",
    Zstd = "zstd": "a zstd file",
    Tar = "tar": "a tar archive",
    Zip = "zip": "a zip archive",
}

impl Form {
    /// Layers, outermost first, as a phrase such as `a tar archive inside a gzip file`.
    pub fn describe(layers: &[Form]) -> Option<String> {
        let titles: Vec<_> = layers.iter().rev().map(|form| form.title()).collect();
        (!titles.is_empty()).then(|| titles.join(" inside "))
    }

    pub(crate) fn is_pasted(self) -> bool {
        use Form::*;
        matches!(self, Hex | SwappedHex | Dump | Decimal | Octal | Escaped | Base64)
    }

    pub(crate) fn is_envelope(self) -> bool {
        use Form::*;
        matches!(self, KcatJson | KcatDump | Rpk | Lambda | RestProxy | RecordscopeJson | Printed)
    }
}

impl FromStr for Form {
    type Err = String;

    fn from_str(name: &str) -> Result<Self, String> {
        Self::ALL.iter().copied().find(|form| form.name().eq_ignore_ascii_case(name)).ok_or_else(
            || {
                let names: Vec<_> = Self::ALL.iter().map(|form| form.name()).collect();
                format!("`{name}` is not a kind of input; use one of {}", names.join(", "))
            },
        )
    }
}

crate::options::described_as_text!(Form);

impl Serialize for Form {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// What was taken off an input, and what was wrong with that.
#[derive(Clone, Debug, Default)]
pub(crate) struct Wrapping {
    pub form: Vec<Form>,
    pub findings: Vec<Finding>,
    /// The paths of a folder's files that were compressed one by one.
    pub compressed_files: Vec<String>,
    /// One for each compressed stream, filled if a reader comes to where it breaks off.
    pub breaks: Vec<Arc<OnceLock<Finding>>>,
}

impl Wrapping {
    pub fn found_breaks(&self) -> impl Iterator<Item = Finding> {
        self.breaks.iter().filter_map(|found| found.get().cloned())
    }
}

impl Log {
    /// The layers that were taken off it, outermost first. Raw bytes have none.
    pub fn form(&self) -> &[Form] {
        &self.wrapping.form
    }

    /// What is wrong with those layers, as far as they have been read. Scans report it too.
    pub(crate) fn wrapping_findings(&self) -> Vec<Finding> {
        self.wrapping.findings.iter().cloned().chain(self.wrapping.found_breaks()).collect()
    }

    /// Whether reading it, or opening it, decompresses a file.
    #[cfg(feature = "complete")]
    pub(crate) fn is_packed(&self) -> bool {
        !self.wrapping.breaks.is_empty()
    }

    pub(crate) fn compressed_files(&self) -> &[String] {
        &self.wrapping.compressed_files
    }

    pub(crate) fn wrapped_in(self, wrapping: Wrapping) -> Self {
        Self { wrapping: Arc::new(wrapping), ..self }
    }

    /// Puts the findings of opening before `pieces`, and those of decompressing after them.
    pub(super) fn with_wrapping_findings(
        &self,
        mut pieces: Stream<Piece>,
        filter: &Filter,
    ) -> Stream<Piece> {
        let wrapping = self.wrapping.clone();
        let first = [wrapping.findings.clone(), self.folder_findings(filter)].concat();
        if first.is_empty() && wrapping.breaks.is_empty() {
            return pieces;
        }
        let origin = self.segments.first().map(|first| first.origin.clone()).unwrap_or_default();
        let (mut waiting, mut progress, mut has_ended) = (first.into_iter(), 0, false);
        Box::new(std::iter::from_fn(move || {
            if waiting.len() == 0 && !has_ended {
                if let Some(piece) = pieces.next() {
                    return Some(piece.inspect(|piece| progress = piece.progress));
                }
                (waiting, has_ended) = (Vec::from_iter(wrapping.found_breaks()).into_iter(), true);
            }
            let finding = Some(waiting.next()?);
            Some(Ok(Piece { finding, ..Piece::empty(origin.clone(), progress) }))
        }))
    }
}
