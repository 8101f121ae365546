//! Where an output may go. Every output passes through here.

use std::fs;
use std::io;
use std::path::{Component, Path, PathBuf};

use recordscope_core::broker_files::BrokerFolder;

use crate::inputs::Inputs;
use crate::output::OutputError;

/// As on Linux. More than that are taken for a loop.
const MAX_LINKS: usize = 40;

/// Where `path` leads, unless that is an input, or lies in one or in a broker's folder.
pub(crate) fn admit(path: &Path, inputs: &Inputs) -> Result<PathBuf, OutputError> {
    let route = Route::of(path).map_err(|cause| OutputError::Io(path.into(), cause))?;
    if inputs.has(&route.end) || route.folders().any(|folder| inputs.has(folder)) {
        return Err(OutputError::IsInput(path.into()));
    }
    if let Some((folder, kind)) = route.folders().find_map(|it| Some((it, broker_folder(it)?))) {
        return Err(OutputError::InBrokerFolder(path.into(), folder.into(), kind));
    }
    Ok(route.end)
}

fn broker_folder(folder: &Path) -> Option<BrokerFolder> {
    let entries = fs::read_dir(folder).ok()?.flatten();
    let names = Vec::from_iter(entries.map(|it| it.file_name().to_string_lossy().into_owned()));
    BrokerFolder::of(&folder.file_name().unwrap_or_default().to_string_lossy(), &names)
}

/// A path with its links and `..` followed. Unlike for `canonicalize`, no part has to exist.
#[derive(Default)]
struct Route {
    end: PathBuf,
    /// The links on the way. A broker follows them too, so what is behind one is in its folder.
    links: Vec<PathBuf>,
    followed: usize,
}

impl Route {
    fn of(path: &Path) -> io::Result<Self> {
        let mut route = Self::default();
        route.follow(&std::path::absolute(path)?, true)?;
        Ok(route)
    }

    fn follow(&mut self, path: &Path, is_typed: bool) -> io::Result<()> {
        for part in path.components() {
            match part {
                Component::CurDir => continue,
                Component::ParentDir => {
                    self.end.pop();
                    // That leaves what the last link led into, unless it is the link's own text.
                    if is_typed {
                        let end = &self.end;
                        self.links
                            .retain(|it| it.canonicalize().is_ok_and(|it| end.starts_with(it)));
                    }
                    continue;
                }
                _ => self.end.push(part),
            }
            let Ok(text) = fs::read_link(&self.end) else { continue };
            self.followed += 1;
            if self.followed > MAX_LINKS {
                return Err(io::Error::other("its links form a loop"));
            }
            self.links.push(self.end.clone());
            self.end.pop();
            self.follow(&text, false)?;
        }
        Ok(())
    }

    /// The folders that it lies in, at any depth.
    fn folders(&self) -> impl Iterator<Item = &Path> {
        [&self.end].into_iter().chain(&self.links).flat_map(|path| path.ancestors().skip(1))
    }
}
