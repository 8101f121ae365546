//! Takes the layers off an input, one at a time.

use std::io;

use bytes::Bytes;

use super::container::{self, Contents, Store};
use super::evidence::Evidence;
use super::head::Head;
use super::paste::{self, Doubt};
use super::signature::{USUAL_SIZE, recognise, starts_with_intact_batch};
use super::{Given, OpenOptions, Opened, Standalone, console, envelope, invalid, messages};
use crate::broker_files::is_brokers_file;
use crate::broker_files::{FileKind, FileName};
use crate::capture::{capture_of, lone_packet};
use crate::finding::{Code, Finding};
use crate::limits::{MAX_LAYERS, MAX_PASTE_SIZE, MAX_PAYLOAD_SIZE};
use crate::log::{Form, Log, SNIFFED_SIZE, Wrapping, is_payload, starts_like_batch};
use crate::payload::document;
use crate::record::BatchStart;
use crate::source::{File, Origin, ReadError, Segment};
use crate::text::{
    EncodingError, Size, from_utf8, from_utf16, has_utf16_mark, is_textual, is_textual_utf16,
    spelt, spelt_flag,
};

/// With this many spaces, bytes may well be a line of text.
const FEW_WORDS: usize = 3;

/// Returns an error without the feature `complete`. It is a macro so that the code after it is left
/// out of such a build.
macro_rules! only_if_complete {
    () => {
        if !cfg!(feature = "complete") {
            return Err(io::Error::new(io::ErrorKind::Unsupported, "this build lacks `complete`"));
        }
    };
}

/// One layer, yet to be recognised.
#[derive(Clone)]
struct Item {
    segment: Segment,
    /// The file that holds the bytes, and its folder's name.
    file: Option<(File, Option<String>)>,
}

impl Item {
    fn name(&self) -> &str {
        self.segment.origin.file.as_deref().unwrap_or_default()
    }

    fn holding(&self, bytes: impl Into<Bytes>) -> Self {
        Self { segment: Segment::of_bytes(self.segment.origin.clone(), bytes.into()), file: None }
    }

    fn into_log(self) -> Log {
        match self.file {
            Some((file, folder)) if cfg!(feature = "complete") => {
                Log::from_file(file, folder.as_deref())
            }
            _ => Log::from_segment(self.segment),
        }
    }
}

#[derive(Clone)]
pub(super) struct Peeler<'a> {
    options: &'a OpenOptions,
    store: Store,
    wrapping: Wrapping,
    /// The words around pasted bytes.
    context: String,
}

impl<'a> Peeler<'a> {
    pub fn new(options: &'a OpenOptions) -> Self {
        Self {
            options,
            store: Store::new(options),
            wrapping: Wrapping::default(),
            context: String::new(),
        }
    }

    pub fn open(self, given: Given) -> Result<Opened, ReadError> {
        let item = match given {
            Given::Segment(segment) => Item { segment, file: None },
            Given::Stream(stream) => {
                Item { segment: Segment::of_stream(Origin::default(), stream), file: None }
            }
            Given::File(file, folder) => Self::item(file, folder),
            Given::Folder(name, files) => {
                return self.folder(name, files).map_err(|cause| ReadError { file: None, cause });
            }
        };
        let file = item.segment.origin.file.clone();
        self.peel(item).map_err(|cause| ReadError { file, cause })
    }

    fn item(file: File, folder: Option<String>) -> Item {
        Item {
            segment: file.segment(Origin::new(file.path(), folder.as_deref())),
            file: Some((file, folder)),
        }
    }

    /// The next layer that the user has named. UTF-16 and the direction of a message are handled
    /// apart.
    fn wanted(&self) -> Option<Form> {
        let is_named = |form: &&Form| !matches!(form, Form::Utf16 | Form::Request | Form::Response);
        self.options
            .kinds
            .iter()
            .filter(is_named)
            .nth(self.wrapping.form.iter().filter(is_named).count())
            .copied()
    }

    fn inside(mut self, form: Form) -> io::Result<Self> {
        self.wrapping.form.push(form);
        match self.wrapping.form.len() {
            ..=MAX_LAYERS => Ok(self),
            _ => Err(invalid(format!("it has more than {MAX_LAYERS} layers; unpack some of them"))),
        }
    }

    fn peel(self, mut item: Item) -> io::Result<Opened> {
        let wanted = self.wanted();
        if wanted == Some(Form::Batches) {
            return Ok(self.batches(item));
        }
        let is_brokers = wanted.is_none()
            && is_known_by_name(item.name())
            && self.wrapping.form.last().is_none_or(|form| !form.is_pasted());
        if is_brokers && !has_only_the_ending(item.name()) {
            return Ok(self.log(item.into_log()));
        }
        let mut head = Head::of(&item.segment)?;
        if let Some(text) = self.utf16(&mut head)? {
            return self.inside(Form::Utf16)?.peel(item.holding(text));
        }
        let form = match wanted {
            Some(form) => Some(form),
            None => recognise(&mut head, item.segment.size)?,
        };
        match form {
            Some(Form::Payload) => head.fill(MAX_PAYLOAD_SIZE + 1)?,
            Some(Form::Gzip | Form::Zstd) => head.fill(USUAL_SIZE)?,
            None if messages::direction(self.options).is_some() => head.fill(MAX_PAYLOAD_SIZE)?,
            Some(Form::RestProxy) => head.fill(USUAL_SIZE)?,
            Some(form) if form.is_pasted() || matches!(form, Form::Console | Form::RecordSet) => {
                head.fill(MAX_PASTE_SIZE)?
            }
            Some(form) if form.is_envelope() && wanted.is_some() => head.fill(BatchStart::PEEK)?,
            _ => {}
        }
        if form.is_some_and(Form::is_envelope) && self.options.prefers_payload {
            head.fill(SNIFFED_SIZE)?;
        }
        let (start, is_whole) = (Bytes::from(head.bytes.clone()), head.is_whole);
        item.segment = head.put_back(item.segment);
        let whole = is_whole.then(|| start.clone());
        match (form, whole) {
            (None, _) if is_brokers => Ok(self.log(item.into_log())),
            (Some(Form::Capture), _) => {
                only_if_complete!();
                Ok(self.log(Log::from_capture(item.segment)))
            }
            (Some(form @ (Form::Gzip | Form::Zstd)), whole) => self.compressed(form, item, whole),
            (Some(form @ (Form::Tar | Form::Zip)), _) => {
                only_if_complete!();
                let archive = self.store.counted_if_outermost(&item.segment, &self.wrapping);
                let mut inner = self.inside(form)?;
                let files = container::list(form, &archive, &inner.store, &mut inner.wrapping)?;
                inner.archive(files)
            }
            (Some(Form::Payload), Some(bytes)) => Ok(self.payload(item, bytes)),
            (Some(Form::Payload), None) => Err(invalid(format!(
                "a payload may have at most {}",
                Size(MAX_PAYLOAD_SIZE as u64)
            ))),
            (Some(form), _) if form.is_envelope() => {
                only_if_complete!();
                let log = envelope::read(form, &start, item.segment);
                let (is_wanted, peeler) =
                    (self.options.prefers_payload && is_whole, self.inside(form)?);
                let log = peeler.finish(log);
                let Some(mut only) = is_wanted.then(|| Standalone::of_only_record(&log)).flatten()
                else {
                    return Ok(Opened::Log(log));
                };
                if form == Form::Printed {
                    only.context = envelope::around_print(&start);
                }
                Ok(Opened::Payload(only))
            }
            (Some(Form::Batches), _) => Ok(self.batches(item)),
            (None, None) => Ok(self.log(item.into_log())),
            (_, Some(bytes)) => self.small(item, bytes),
            (Some(_), None) => Err(invalid(format!(
                "pasted text may have at most {}; turn it into bytes first, with `xxd -r` or `base64 -d`",
                Size(MAX_PASTE_SIZE as u64)
            ))),
        }
    }

    /// The text of this layer, if the user or a byte order mark says that it is UTF-16.
    fn utf16(&self, head: &mut Head) -> io::Result<Option<String>> {
        let peeled = &self.wrapping.form;
        let is_named = self.options.kinds.get(peeled.len()) == Some(&Form::Utf16)
            && !peeled.contains(&Form::Utf16);
        head.fill(2)?;
        let may_be_text = self.wanted().is_none_or(|form| form.is_pasted() || form.is_envelope());
        if !(is_named || may_be_text && has_utf16_mark(&head.bytes)) {
            return Ok(None);
        }
        head.fill(MAX_PASTE_SIZE)?;
        if !is_named && !is_textual_utf16(&head.bytes) {
            return Ok(None);
        }
        if !head.is_whole {
            let limit = Size(MAX_PASTE_SIZE as u64);
            return Err(invalid(format!(
                "text in UTF-16 may have at most {limit}; convert it to UTF-8"
            )));
        }
        from_utf16(&head.bytes).map(Some).map_err(|error| invalid(error.to_string()))
    }

    /// Bytes that are not UTF-8 may be a binary payload, even without control characters. So this
    /// fails only if their valid parts spell out known data, and warns if they merely look like text.
    fn report_encoding(
        &mut self,
        item: &Item,
        bytes: &[u8],
        error: EncodingError,
    ) -> io::Result<()> {
        if self.wanted().is_some() {
            return Err(invalid(error.to_string()));
        }
        if document::read(bytes).is_some() {
            return Ok(());
        }
        let valid = Vec::from_iter(bytes.utf8_chunks().map(|chunk| chunk.valid())).join(" ");
        let has_words = bytes.iter().filter(|&&byte| byte == b' ').count() >= FEW_WORDS;
        match paste::read(&valid, None, &self.options.decoding) {
            Ok(Some(pasted)) if pasted.evidence > Evidence::None => {
                let payload = spelt("{--as payload}");
                return Err(invalid(format!(
                    "{error}. If it is itself the key or value, give {payload}"
                )));
            }
            Ok(None) if !has_words => return Ok(()),
            _ => {}
        }
        let message = "The input is not UTF-8, so it is read as binary data, and not as pasted bytes or an error message.";
        let finding =
            Finding::warning(Code::Assumption, message, format!("If it was pasted, {error}."));
        self.wrapping.findings.push(finding.in_file(item.segment.origin.file.clone()));
        Ok(())
    }

    /// An input that is all in memory, and has no signature.
    fn small(mut self, item: Item, bytes: Bytes) -> io::Result<Opened> {
        if let Some(json) = envelope::from_python(&bytes).filter(|_| self.wanted().is_none()) {
            return self.peel(item.holding(json));
        }
        let may_be = |form| self.wanted().is_none_or(|wanted| wanted == form);
        if let Some((size, set)) = bytes.split_first_chunk().filter(|_| may_be(Form::RecordSet))
            && u32::from_be_bytes(*size) as usize == set.len()
            && starts_with_intact_batch(set)
        {
            return Ok(self
                .inside(Form::RecordSet)?
                .batches(item.holding(bytes.slice(size.len()..))));
        }
        let is_segment = FileName::parse(item.name()).is_some() || starts_like_batch(&bytes);
        if may_be(Form::Console)
            && !is_segment
            && let Some(log) = console::read(&bytes, &self.options.decoding)
        {
            only_if_complete!();
            return Ok(self.inside(Form::Console)?.log(log));
        }
        let (wanted, is_inner) =
            (self.wanted(), self.wrapping.form.iter().any(|form| form.is_pasted()));
        let text = match is_textual(&bytes).then(|| from_utf8(&bytes)) {
            Some(Err(error)) if !is_inner || wanted.is_some() => {
                self.report_encoding(&item, &bytes, error)?;
                None
            }
            text => text.and_then(Result::ok),
        };
        match text.map_or(Ok(None), |text| paste::read(text, wanted, &self.options.decoding)) {
            Ok(Some(pasted)) => {
                let mut inner = self.inside(pasted.form)?;
                inner.wrapping.findings.extend(
                    pasted
                        .findings
                        .into_iter()
                        .map(|it| it.in_file(item.segment.origin.file.clone())),
                );
                inner.context += &pasted.context;
                return inner.peel(item.holding(pasted.bytes));
            }
            Err(doubt) if !is_inner => return Err(invalid(describe(&doubt))),
            _ => {}
        }
        if let Some(form) = wanted {
            return Err(invalid(format!(
                "it does not hold {}; leave out {} to have its form recognised",
                form.title(),
                spelt("{--as}")
            )));
        }
        if let Some(log) = messages::read(&bytes, &item.segment.origin, self.options)? {
            only_if_complete!();
            return Ok(self.log(log));
        }
        if let Some(packet) = lone_packet(&bytes) {
            only_if_complete!();
            return Ok(self.log(Log::from_capture(item.holding(capture_of(packet)).segment)));
        }
        // The name of a text file says nothing about the bytes that it spells out.
        let name = Some(item.name()).filter(|_| !is_inner);
        Ok(if is_payload(&bytes, name) {
            // Text may be an error message, and only a whole build knows those.
            if !is_inner && text.is_some() || self.context.contains(char::is_alphabetic) {
                only_if_complete!();
            }
            self.payload(item, bytes)
        } else {
            self.log(item.into_log())
        })
    }

    fn compressed(self, form: Form, item: Item, whole: Option<Bytes>) -> io::Result<Opened> {
        only_if_complete!();
        let is_meant = self.wanted().is_some() || container::without_ending(item.name()).is_some();
        let mut inner = self.clone().inside(form)?;
        let packed = self.store.counted_if_outermost(&item.segment, &self.wrapping);
        let segment = container::decompressed(form, &packed, &self.store, &mut inner.wrapping);
        let mut unpacked = Item { segment, file: None };
        if is_known_by_name(unpacked.name()) {
            let folder = item.file.as_ref().and_then(|(_, folder)| folder.clone());
            unpacked = Self::item(inner.store.file(&unpacked.segment, None)?, folder);
        }
        match (inner.peel(unpacked)?, whole) {
            // A producer may have compressed it, which the diagnosis must see.
            (Opened::Payload(_), Some(bytes)) if !is_meant => Ok(self.payload(item, bytes)),
            (input, _) => Ok(input),
        }
    }

    fn archive(mut self, files: Vec<File>) -> io::Result<Opened> {
        match container::contents(files, &self.store, &mut self.wrapping)? {
            Contents::Folder(name, files) => Ok(self.log(Log::from_files(name.as_deref(), files))),
            Contents::File(file, folder) => self.peel(Self::item(file, folder)),
        }
    }

    fn folder(mut self, name: Option<String>, files: Vec<File>) -> io::Result<Opened> {
        only_if_complete!();
        if let Some(form) = self.wanted().filter(|form| *form != Form::Batches) {
            return Err(invalid(format!("it is a folder, and not {}", form.title())));
        }
        let has_log = |files: &[File]| {
            files.iter().any(|file| is_brokers_file(file.path()) && !file.path().starts_with("../"))
        };
        let Self { store, wrapping, .. } = &mut self;
        let mut files = container::with_segments_unpacked(files, store, wrapping)?;
        // Beside a broker's own files, an archive is only a backup.
        if !has_log(&files) {
            files = container::with_archives_unpacked(files, store, wrapping, 0)?;
        }
        if !has_log(&files) {
            let problem = "the folder holds no .log file; give a partition's folder, or the one that log.dirs names";
            return Err(io::Error::new(io::ErrorKind::NotFound, problem));
        }
        Ok(self.log(Log::from_files(name.as_deref(), files)))
    }

    fn finish(self, mut log: Log) -> Log {
        log.options = self.options.reading();
        log.wrapped_in(self.wrapping)
    }

    fn log(self, log: Log) -> Opened {
        Opened::Log(self.finish(log))
    }

    fn batches(self, item: Item) -> Opened {
        self.log(item.into_log().known_as_batches())
    }

    fn payload(mut self, item: Item, bytes: Bytes) -> Opened {
        let (context, is_named) = (std::mem::take(&mut self.context), self.wanted().is_some());
        Opened::Payload(Standalone::new(bytes, self.finish(item.into_log()), context, is_named))
    }
}

/// A broker's files other than its segments have no signature.
fn is_known_by_name(name: &str) -> bool {
    FileName::parse(name).map_or_else(|| is_brokers_file(name), |name| name.kind != FileKind::Log)
}

/// A name that a person gave, such as `backup.snapshot`, counts only if the content tells nothing.
fn has_only_the_ending(name: &str) -> bool {
    FileName::parse(name)
        .is_none_or(|it| it.kind.is_named_by_offset() && FileName::base_offset(name).is_none())
}

fn describe(doubt: &Doubt) -> String {
    let Doubt::Ambiguous { forms, do_parse } = doubt else {
        let limit = Size(MAX_PAYLOAD_SIZE as u64);
        return format!(
            "the dump stands for more than {limit}; give the file that it was made from"
        );
    };
    let join =
        |name: fn(Form) -> String| Vec::from_iter(forms.iter().copied().map(name)).join(" or ");
    let outcome = if *do_parse {
        "more than one of these gives Kafka data"
    } else {
        "none of these gives known Kafka data"
    };
    format!(
        "the text is ambiguous: it can be {}, and {outcome}. Say which with {}, or with {} that the text is itself the key or value",
        join(|form| form.title().into()),
        join(|form| spelt_flag(&format!("as {}", form.name()))),
        spelt("{--as payload}"),
    )
}
