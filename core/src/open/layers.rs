//! Takes the layers off an input, one at a time.

use std::io;

use bytes::Bytes;

use super::container::{self, Contents, Store};
use super::evidence::{signature, starts_with_intact_batch};
use super::head::Head;
use super::paste::{self, Doubt};
use super::{Given, OpenOptions, Opened, Standalone, envelope, invalid, messages};
use crate::broker_files::is_brokers_file;
use crate::broker_files::{FileKind, FileName};
use crate::capture::{capture_of, lone_packet};
use crate::limits::{MAX_LAYERS, MAX_PASTE_SIZE, MAX_PAYLOAD_SIZE};
use crate::log::{Form, Log, SNIFFED_SIZE, Wrapping, is_payload, starts_like_batch};
use crate::record::BatchStart;
use crate::source::{File, Origin, ReadError, Segment};
use crate::text::Size;

/// What a broker takes by default. A first batch up to this size is checked, and a compressed input
/// up to this size may be a payload that its producer compressed.
const USUAL_SIZE: usize = 1 << 20;

/// Without that feature, whatever follows this is not compiled. After a function and `?` it would be.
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
    /// The same bytes as a file, and its folder's name.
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

    /// What the user says the next layer is. An encoding of text is not worth naming, and
    /// a direction is about the innermost bytes.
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
        let form = match wanted {
            Some(form) => Some(form),
            None => recognise(&mut head, item.segment.size)?,
        };
        match form {
            Some(Form::Payload) => head.fill(MAX_PAYLOAD_SIZE + 1)?,
            Some(Form::Gzip | Form::Zstd) => head.fill(USUAL_SIZE)?,
            None if messages::direction(self.options).is_some() => head.fill(MAX_PAYLOAD_SIZE)?,
            Some(Form::RestProxy) => head.fill(USUAL_SIZE)?,
            Some(form) if form.is_pasted() => head.fill(MAX_PASTE_SIZE)?,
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
            (Some(form), _) if form.is_envelope() && paste::from_utf16(&start).is_none() => {
                only_if_complete!();
                let log = envelope::read(form, &start, item.segment);
                let (is_wanted, peeler) =
                    (self.options.prefers_payload && is_whole, self.inside(form)?);
                let log = peeler.finish(log);
                Ok(is_wanted
                    .then(|| Standalone::of_only_record(&log))
                    .flatten()
                    .map_or(Opened::Log(log), Opened::Payload))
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

    /// An input that is all in memory, and has no signature.
    fn small(self, item: Item, bytes: Bytes) -> io::Result<Opened> {
        if let Some(text) = paste::from_utf16(&bytes) {
            return self.inside(Form::Utf16)?.peel(item.holding(text));
        }
        if let Some(json) = envelope::from_python(&bytes).filter(|_| self.wanted().is_none()) {
            return self.peel(item.holding(json));
        }
        let (wanted, is_inner) =
            (self.wanted(), self.wrapping.form.iter().any(|form| form.is_pasted()));
        let text = paste::is_textual(&bytes).then(|| paste::to_text(&bytes));
        match text.map_or(Ok(None), |text| paste::read(&text, wanted, &self.options.decoding)) {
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
                "it does not hold {}; leave out --as to have its form recognised",
                form.title()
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
        // The name of a text says nothing about the bytes in it.
        let name = Some(item.name()).filter(|_| !is_inner);
        Ok(if is_payload(&bytes, name) {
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
            // That a producer compressed it is the thing to know about a payload.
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
        let files = container::with_segments_unpacked(files, &self.store, &mut self.wrapping)?;
        if !files.iter().any(|file| is_brokers_file(file.path()) && !file.path().starts_with("../"))
        {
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

/// Reads no more than it takes to tell. With `None`, `head` is whole unless the input is large.
pub(super) fn recognise(head: &mut Head, size: Option<u64>) -> io::Result<Option<Form>> {
    head.fill(BatchStart::PEEK)?;
    if let Some(peeked) = BatchStart::peek_plausible(&head.bytes) {
        let is_large = peeked.size() > USUAL_SIZE;
        head.fill(if is_large { 0 } else { peeked.size() })?;
        if starts_with_intact_batch(&head.bytes)
            || is_large && peeked.magic == 2 && starts_like_batch(&head.bytes)
        {
            return Ok(Some(Form::Batches));
        }
    }
    loop {
        if let Some(form) = signature(&head.bytes).or_else(|| envelope::recognise(&head.bytes)) {
            return Ok(Some(form));
        }
        let start = &head.bytes[..head.bytes.len().min(container::TAR_BLOCK)];
        let is_text =
            paste::is_textual(start) || paste::from_utf16(&start[..start.len().min(32)]).is_some();
        let limit = if is_text { MAX_PASTE_SIZE } else { SNIFFED_SIZE };
        let is_large = !is_text
            && start.len() == container::TAR_BLOCK
            && size.is_some_and(|size| size >= limit as u64);
        if head.is_whole || is_large || head.bytes.len() >= limit {
            return Ok(None);
        }
        if head.bytes.len() > limit / 2 { head.fill(limit)? } else { head.grow()? }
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
    let join = |name: fn(Form) -> &'static str, between| {
        Vec::from_iter(forms.iter().map(|&form| name(form))).join(between)
    };
    let outcome = if *do_parse {
        "more than one of these gives Kafka data"
    } else {
        "none of these gives known Kafka data"
    };
    format!(
        "the text is ambiguous: it can be {}, and {outcome}. Say which with --as {}, or with --as payload that the text is itself the key or value",
        join(Form::title, " or "),
        join(Form::name, " or --as "),
    )
}
