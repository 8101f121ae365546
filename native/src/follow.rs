//! Opens a path again and again, for `--follow`.

use std::fs;
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use recordscope_core::api::{Error, OpenOptions};
use recordscope_core::broker_files::segment_base_offset;
use recordscope_core::log::{Form, Log, Reopen};
use recordscope_core::source::ReadError;

use crate::Opener;

/// A pause lasts as long as the round before it did, within these, so that a large directory does
/// not keep a core busy.
const PAUSES: (Duration, Duration) = (Duration::from_millis(100), Duration::from_secs(1));

pub(crate) fn reopener(opener: Opener, path: PathBuf) -> Reopen {
    let woken = Mutex::new(Instant::now());
    Arc::new(move |waits| {
        let woken = || woken.lock().unwrap_or_else(PoisonError::into_inner);
        let pause = woken().elapsed().clamp(PAUSES.0, PAUSES.1);
        thread::sleep(if waits { pause } else { Duration::ZERO });
        *woken() = Instant::now();
        reopen(&opener, &path).map_err(|error| match error {
            Error::Read(error) => error,
            other => ReadError { file: None, cause: io::Error::other(other.to_string()) },
        })
    })
}

/// A broker's segment is followed by those that are rolled after it.
fn reopen(opener: &Opener, path: &Path) -> Result<Log, Error> {
    let base = path.file_name().and_then(|name| segment_base_offset(&name.to_string_lossy()));
    let input = match (base, path.parent()) {
        (Some(_), Some(folder)) => {
            let unreadable = |cause| ReadError { file: Some(folder.display().to_string()), cause };
            let entries = fs::read_dir(folder).map_err(unreadable)?.flatten();
            let names = entries.map(|entry| entry.file_name().to_string_lossy().into_owned());
            let later = Vec::from_iter(names.filter(|name| segment_base_offset(name) >= base));
            opener.open_files(folder, &later, &OpenOptions::default())
        }
        _ => {
            let kinds = if path.is_dir() { Vec::new() } else { vec![Form::Batches] };
            opener.open(path, &OpenOptions { kinds, ..OpenOptions::default() })
        }
    };
    Ok(input?.log().clone())
}
