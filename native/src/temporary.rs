//! Hidden files and folders that go when they are dropped, and before a signal ends the process.

use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{fs, io};

static ALL: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn all() -> MutexGuard<'static, Vec<PathBuf>> {
    ALL.lock().unwrap_or_else(PoisonError::into_inner)
}

#[derive(Debug)]
pub(crate) struct Temporary(PathBuf);

impl Temporary {
    /// `create` makes it, at a path that is new.
    pub fn make_in<T>(
        folder: &Path,
        create: impl FnMut(&Path) -> io::Result<T>,
    ) -> io::Result<(T, Self)> {
        let (mut all, mut names) = (all(), tempfile::Builder::new());
        names.prefix(".recordscope-").suffix(".part").disable_cleanup(true);
        let (made, path) = names.make_in(folder, create)?.into_parts();
        all.push(path.to_path_buf());
        Ok((made, Self(path.to_path_buf())))
    }

    /// A signal waits for `work`, so that nothing half removed is published. Keep it short.
    pub fn hold<T>(&self, work: impl FnOnce(&Path) -> T) -> T {
        let _held = all();
        work(&self.0)
    }
}

impl Drop for Temporary {
    fn drop(&mut self) {
        let mut all = all();
        remove(&self.0);
        all.retain(|path| *path != self.0);
    }
}

fn remove(path: &Path) {
    // It is gone already if it was published.
    _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}

/// Makes Ctrl-C, `SIGTERM` and `SIGHUP` remove unfinished outputs before they end the process, and
/// lets it hold as many files open as the system allows, for those vanish even at `SIGKILL`.
///
/// It is for a program to call, and not a library. It does nothing on Windows.
pub fn leave_nothing_on_signals() {
    #[cfg(unix)]
    {
        static ONCE: std::sync::Once = std::sync::Once::new();
        // Outputs can be written without either.
        ONCE.call_once(|| {
            _ = process::allow_many_files();
            _ = process::watch_signals();
        });
    }
}

#[cfg(unix)]
mod process {
    use std::{fs, io, thread};

    use rustix::process::{Resource, Rlimit, getrlimit, setrlimit};
    use signal_hook::consts::{SIGHUP, SIGINT, SIGTERM};
    use signal_hook::iterator::Signals;
    use signal_hook::low_level::emulate_default_handler;

    pub fn allow_many_files() -> io::Result<()> {
        let Rlimit { maximum, .. } = getrlimit(Resource::Nofile);
        Ok(setrlimit(Resource::Nofile, Rlimit { current: maximum, maximum })?)
    }

    pub fn watch_signals() -> io::Result<()> {
        let fatal = [SIGHUP, SIGINT, SIGTERM].into_iter().filter(|&signal| !is_ignored(signal));
        let mut signals = Signals::new(fatal)?;
        let watch = move || {
            for signal in signals.forever() {
                let all = super::all();
                all.iter().for_each(|path| super::remove(path));
                _ = emulate_default_handler(signal);
            }
        };
        thread::Builder::new().spawn(watch).map(drop)
    }

    /// As under `nohup`, which is assumed where the system does not tell.
    fn is_ignored(signal: i32) -> bool {
        let status = fs::read_to_string("/proc/self/status").unwrap_or_default();
        let mask = status.lines().find_map(|line| line.strip_prefix("SigIgn:"));
        let mask = mask.and_then(|mask| u128::from_str_radix(mask.trim(), 16).ok());
        mask.map_or(signal == SIGHUP, |mask| mask >> (signal - 1) & 1 == 1)
    }
}
