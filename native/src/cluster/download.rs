//! One partition in temporary files that have no names, for the commands that go back and forth in it.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::sync::Arc;

use recordscope_core::api::{Error, Filter};
use recordscope_core::log::Log;
use recordscope_core::ops::pull::{Pull, Pulled, checkpoints};
use recordscope_core::source::{File, ReadAt, ReadError, Source};
use recordscope_core::task::Task;

use crate::spool::Spooled;

pub(super) fn to_temporary_files(log: &Log) -> Result<Log, Error> {
    let failure = |cause| ReadError { file: Some("into the temporary folder".into()), cause };
    let (mut written, mut beside) = (BTreeMap::<Arc<str>, std::fs::File>::new(), Vec::new());
    let mut current = None;
    for step in Pull::new(log, &Filter::default(), None)?.outputs() {
        for next in step? {
            match next {
                Pulled::Chunk(chunk) => {
                    // A file that comes again is a later version of it.
                    if current.replace(chunk.file.clone()).as_ref() != Some(&chunk.file) {
                        written.insert(chunk.file.clone(), tempfile::tempfile().map_err(failure)?);
                    }
                    (&written[&chunk.file]).write_all(&chunk.bytes).map_err(failure)?;
                }
                Pulled::Reached(own, has_gaps) => beside = checkpoints(&[(&own, has_gaps)]).into(),
            }
        }
    }
    let stored = written.into_iter().map(|(name, file)| {
        let file = Arc::new(Spooled::of(file)?);
        io::Result::Ok(File::new(name, file.size(), None, move || {
            Ok(Source::Seekable(file.clone()))
        }))
    });
    let mut files = stored.collect::<Result<Vec<_>, _>>().map_err(failure)?;
    files.extend(
        beside
            .into_iter()
            .map(|(name, text)| File::from_bytes(format!("../{name}"), None, text.into_bytes())),
    );
    let mut folder = Log::from_files(log.partition_path(), files);
    folder.options = log.options;
    Ok(folder)
}
