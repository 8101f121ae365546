//! Compressed files and archives. No path in an archive is ever written to disk.

mod growth;
mod store;
mod stream;
mod tar;
mod zip;

use std::collections::{BTreeMap, HashSet};
use std::io;

pub use store::Spool;
pub(super) use store::Store;
pub(super) use stream::{decompressed, without_ending};

use super::head::Head;
use super::signature::{recognise, signature};
use super::{invalid, tar_header};
use crate::broker_files::{is_brokers_file, is_segment_file};
use crate::finding::{Code, Finding};
use crate::limits::MAX_LAYERS;
use crate::log::{Form, Wrapping};
use crate::source::{File, Origin, Segment};
use crate::text::{escape, list_some};

const ARCHIVE_ENDINGS: [&str; 6] = [".tar", ".tar.gz", ".tgz", ".tar.zst", ".tzst", ".zip"];

/// What an archive is read as.
pub(super) enum Contents {
    /// The folder that holds all its files, and that folder's path.
    Folder(Option<String>, Vec<File>),
    /// Its only file of interest, and the name of the folder that this lies in.
    File(File, Option<String>),
}

/// The files of a tar or zip archive. If two have the same path the later wins, as when unpacking.
pub(super) fn list(
    form: Form,
    archive: &Segment,
    store: &Store,
    wrapping: &mut Wrapping,
) -> io::Result<Vec<File>> {
    let files = if form == Form::Tar {
        tar::list(archive, store, wrapping)?
    } else {
        zip::list(archive, store, wrapping)?
    };
    // macOS adds a file of attributes for each real one.
    let is_real = |file: &File| !file.name().starts_with("._") && file.name() != ".DS_Store";
    let by_path: BTreeMap<_, _> =
        files.into_iter().filter(is_real).map(|file| (file.path().to_owned(), file)).collect();
    Ok(by_path.into_values().collect())
}

/// Normalises a member's path: forward slashes, and no `.` or `..`.
fn tidy(path: &[u8]) -> String {
    let path = String::from_utf8_lossy(path);
    Vec::from_iter(path.split(['/', '\\']).filter(|part| !["", ".", ".."].contains(part))).join("/")
}

fn broken(archive: &Origin, message: String) -> Finding {
    let fix = "What comes before that point is read. Copy the file again, and compare its size with the original's.";
    Finding::error(Code::BadArchive, message, fix).in_file(archive.file.clone())
}

pub(super) fn contents(
    mut files: Vec<File>,
    store: &Store,
    wrapping: &mut Wrapping,
) -> io::Result<Contents> {
    if files.len() > 1 {
        files = with_archives_unpacked(files, store, wrapping, wrapping.form.len())?;
        files = with_segments_unpacked(files, store, wrapping)?;
    }
    let has_partition = |file: &File| Origin::new(file.name(), Some(file.folder())).topic.is_some();
    let is_folder = match &files[..] {
        [only] => is_segment_file(only.name()) && has_partition(only),
        _ => files.iter().any(|file| is_brokers_file(file.path())),
    };
    if is_folder {
        return Ok(from_top(files));
    }
    let mut known = files.clone();
    if files.len() > 1 {
        known.retain(|file| {
            let head = Head::of(&file.segment(Origin::default()));
            head.and_then(|mut head| recognise(&mut head, Some(file.size())))
                .is_ok_and(|form| form.is_some())
        });
    }
    let names = |files: &[File]| list_some(files.iter().map(|file| escape(file.path())));
    match &known[..] {
        [file] => {
            let folder = file.folder().rsplit('/').next().filter(|name| !name.is_empty());
            Ok(Contents::File(file.renamed(file.name()), folder.map(Into::into)))
        }
        [] if files.is_empty() => {
            Err(invalid(match wrapping.found_breaks().chain(wrapping.findings.clone()).next() {
                Some(finding) => {
                    format!("no file can be read from the archive. {}", finding.message)
                }
                None => "the archive holds no file".into(),
            }))
        }
        [] => {
            Err(invalid(format!("the archive holds no segment or capture, but {}", names(&files))))
        }
        _ => Err(invalid(format!(
            "the archive holds several inputs: {}. Give one of them, as in `tar -xOf ARCHIVE NAME | recordscope -` or with `unzip -p`",
            names(&known)
        ))),
    }
}

/// Starts the paths at the deepest folder that holds them all, as if that had been opened.
fn from_top(files: Vec<File>) -> Contents {
    let mut top = files.first().map_or("", File::folder).to_owned();
    let is_below = |file: &File, top: &str| {
        file.path().strip_prefix(top).is_some_and(|rest| rest.starts_with('/'))
    };
    while !top.is_empty() && !files.iter().all(|file| is_below(file, &top)) {
        top.truncate(top.rfind('/').unwrap_or(0));
    }
    let skipped = if top.is_empty() { 0 } else { top.len() + 1 };
    let path = (!top.is_empty()).then(|| top.clone());
    Contents::Folder(path, files.iter().map(|file| file.renamed(&file.path()[skipped..])).collect())
}

/// Puts a folder in the place of each archive among `files`.
pub(super) fn with_archives_unpacked(
    files: Vec<File>,
    store: &Store,
    wrapping: &mut Wrapping,
    depth: usize,
) -> io::Result<Vec<File>> {
    let mut all = Vec::new();
    for file in files {
        let stem = ARCHIVE_ENDINGS.iter().find_map(|ending| file.path().strip_suffix(ending));
        let Some(stem) = stem.filter(|_| depth < MAX_LAYERS) else {
            all.push(file);
            continue;
        };
        let packed = file.segment(Origin::new(file.path(), None));
        // What an archive holds earns no allowance: only the input's own bytes do.
        let (mut form, mut segment) =
            peek(if depth == 0 { store.counted_if_outermost(&packed, wrapping) } else { packed })?;
        if let Some(codec @ (Form::Gzip | Form::Zstd)) = form {
            (form, segment) = peek(decompressed(codec, &segment, store, wrapping))?;
        }
        let Some(form @ (Form::Tar | Form::Zip)) = form else {
            all.push(file);
            continue;
        };
        let members = list(form, &segment, store, wrapping)?;
        // `orders-0.tgz` may or may not have the folder `orders-0` in it.
        let name = format!("{}/", stem.rsplit('/').next().unwrap_or_default());
        let skipped =
            if members.iter().all(|it| it.path().starts_with(&name)) { name.len() } else { 0 };
        let members =
            members.iter().map(|it| it.renamed(&format!("{stem}/{}", &it.path()[skipped..])));
        all.extend(with_archives_unpacked(members.collect(), store, wrapping, depth + 1)?);
    }
    Ok(all)
}

/// Decompresses each of a broker's files that was compressed by itself, unless the uncompressed
/// file is there too.
pub(super) fn with_segments_unpacked(
    files: Vec<File>,
    store: &Store,
    wrapping: &mut Wrapping,
) -> io::Result<Vec<File>> {
    let paths: HashSet<_> = files.iter().map(File::path).collect();
    let unpack = |file: &File| {
        // `server.log.gz` is no segment, and may be large.
        let is_numbered = file.name().starts_with("0000");
        let is_wanted = |path: &String| {
            is_brokers_file(path)
                && (is_numbered || !is_segment_file(path))
                && !paths.contains(path.as_str())
        };
        if without_ending(file.path()).filter(is_wanted).is_none() {
            return Ok(file.clone());
        }
        let segment = file.segment(Origin::new(file.path(), None));
        match peek(store.counted_if_outermost(&segment, wrapping))? {
            (Some(codec @ (Form::Gzip | Form::Zstd)), segment) => {
                wrapping.compressed_files.push(file.path().into());
                store.file(&decompressed(codec, &segment, store, wrapping), file.modified())
            }
            _ => Ok(file.clone()),
        }
    };
    files.iter().map(unpack).collect()
}

fn peek(segment: Segment) -> io::Result<(Option<Form>, Segment)> {
    let mut head = Head::of(&segment)?;
    head.fill(tar_header::BLOCK)?;
    Ok((signature(&head.bytes), head.put_back(segment)))
}
