//! The folder that `pull` fills. A segment appears whole, with its indexes, and then counts.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use recordscope_core::api::{Error, Filter, PulledPartition, Run};
use recordscope_core::broker_files::segment_base_offset;
use recordscope_core::cluster::Identity;
use recordscope_core::log::Log;
use recordscope_core::ops::pull::{Pull, PullReport, Pulled, checkpoints};
use serde::{Deserialize, Serialize};

use crate::audience::Mode;
use crate::inputs::Inputs;
use crate::staging::Staging;
use crate::{Opener, OutputError, guard};

/// Marks a folder as ours, and says how far each partition has got.
const STATE: &str = "recordscope-pull.json";

#[derive(Default, Deserialize, Serialize)]
struct State {
    cluster_id: String,
    partitions: BTreeMap<String, Saved>,
}

#[derive(Deserialize, Serialize)]
struct Saved {
    #[serde(flatten)]
    own: PulledPartition,
    topic_id: Option<String>,
    is_compacted: bool,
}

/// Only its owner can read it, since a cluster's ACLs do not carry over.
pub struct PullOutput {
    path: PathBuf,
    state: State,
    /// Keeps a second pull out.
    _lock: File,
    /// The partition that is being pulled, and its files that have no name yet.
    current: Option<(String, Identity)>,
    staged: BTreeMap<Arc<str>, (File, Staging)>,
}

impl PullOutput {
    /// The folder must be new, empty, or from an earlier pull.
    pub fn open(path: &Path) -> Result<Self, OutputError> {
        let failure = |cause| OutputError::Io(path.into(), cause);
        let target = guard::admit(&path.join(STATE), &Inputs::default())?;
        let folder = target.parent().unwrap_or(path).to_owned();
        if !folder.exists() {
            fs::create_dir_all(folder.parent().unwrap_or(&folder)).map_err(failure)?;
            Mode::PRIVATE.create_folder(&folder).map_err(failure)?;
        }
        let lock = File::open(if cfg!(unix) { &folder } else { &target })
            .or_else(|_| tempfile::tempfile())
            .map_err(failure)?;
        if matches!(lock.try_lock(), Err(fs::TryLockError::WouldBlock)) {
            return Err(failure(io::Error::other("another pull is writing there")));
        }
        let state = match fs::read(&target) {
            Ok(json) => serde_json::from_slice(&json).map_err(|_| {
                failure(io::Error::other(format!("its {STATE} is damaged; pull into a new folder")))
            })?,
            Err(_) if fs::read_dir(&folder).map_err(failure)?.next().is_none() => State::default(),
            Err(_) => {
                return Err(failure(io::Error::other(
                    "it has other files; name a new or an empty folder, or one that pull has made",
                )));
            }
        };
        Ok(Self { path: folder, state, _lock: lock, current: None, staged: BTreeMap::new() })
    }

    /// Starts on `log`, which is one partition of a cluster. Each step's output is for [`Self::write`].
    pub fn start(
        &mut self,
        log: &Log,
        filter: &Filter,
    ) -> Result<Run<Vec<Pulled>, PullReport>, Error> {
        let only = log.cluster().and_then(|it| Some((it.partitions.first()?, &it.brokers)));
        let (bounds, brokers) =
            only.ok_or_else(|| Error::Invalid("pull takes a kafka:// URL".into()))?;
        let (name, identity) = (bounds.name(), brokers.identity(bounds));
        let saved = self.state.partitions.get(&name);
        let is_other_topic = saved
            .and_then(|it| it.topic_id.as_ref().zip(identity.topic_id.as_ref()))
            .is_some_and(|it| it.0 != it.1);
        if is_other_topic
            || !self.state.partitions.is_empty() && self.state.cluster_id != identity.cluster_id
        {
            let other =
                if is_other_topic { "an earlier topic of that name" } else { "another cluster" };
            return Err(Error::Invalid(format!(
                "the folder is from {other}; pull into a new folder"
            )));
        }
        let folder = self.path.join(&name);
        // A folder that the user has deleted is pulled again.
        let earlier = saved.filter(|_| folder.exists()).map(|Saved { own, .. }| {
            Ok::<_, Error>((
                Opener::default().open_log(&folder)?,
                own.log_start_offset..own.log_end_offset,
            ))
        });
        let pull = Pull::new(log, filter, earlier.transpose()?)?;
        self.current = Some((name, identity));
        Ok(Run::new(pull, None))
    }

    /// Takes one output of the partition that was started last.
    pub fn write(&mut self, next: Pulled) -> Result<(), OutputError> {
        self.try_write(next).map_err(|cause| OutputError::Io(self.path.clone(), cause))
    }

    fn try_write(&mut self, next: Pulled) -> io::Result<()> {
        let Some((name, identity)) = &self.current else { return Ok(()) };
        let (own, has_gaps) = match next {
            Pulled::Reached(own, has_gaps) => (own, has_gaps),
            Pulled::Chunk(chunk) => {
                let staged = self
                    .staged
                    .remove(&chunk.file)
                    .map_or_else(|| Staging::beside(&self.path.join(STATE), Mode::PRIVATE), Ok)?;
                return self.staged.entry(chunk.file).or_insert(staged).0.write_all(&chunk.bytes);
            }
        };
        let folder = self.path.join(name);
        if self.state.partitions.is_empty() {
            self.state.cluster_id = identity.cluster_id.clone();
            self.put(STATE, &serde_json::to_vec(&self.state)?)?;
        }
        if !folder.exists() {
            Mode::PRIVATE.create_folder(&folder)?;
        }
        // An empty segment has only held the place, and the first batch may begin before its name.
        let held = self
            .state
            .partitions
            .get(name)
            .map(|it| it.own.log_start_offset..it.own.log_end_offset);
        if held.is_some_and(|it| it.is_empty()) {
            fs::read_dir(&folder)?.try_for_each(|it| {
                let it = it?;
                if it.metadata()?.len() == 0 { fs::remove_file(it.path()) } else { Ok(()) }
            })?;
        }
        // The segment comes last, so that it is never there without its indexes.
        let mut files = Vec::from_iter(std::mem::take(&mut self.staged));
        files.sort_by_key(|it| segment_base_offset(&it.0).is_some());
        for (name, (file, staging)) in files {
            staging.publish(&file, &folder.join(&*name), true)?;
        }
        // Gaps that a leader has sent are compaction's, unless the topic is known to have none.
        let was_compacted = self.state.partitions.get(name).is_some_and(|it| it.is_compacted);
        let is_compacted = was_compacted || identity.is_compacted().unwrap_or(has_gaps);
        self.state
            .partitions
            .insert(name.clone(), Saved { own, topic_id: identity.topic_id.clone(), is_compacted });
        let all =
            Vec::from_iter(self.state.partitions.values().map(|it| (&it.own, it.is_compacted)));
        checkpoints(&all).iter().try_for_each(|(name, text)| self.put(name, text.as_bytes()))?;
        self.put(STATE, &serde_json::to_vec_pretty(&self.state)?)
    }

    fn put(&self, name: &str, bytes: &[u8]) -> io::Result<()> {
        let target = self.path.join(name);
        let (mut file, staging) = Staging::beside(&target, Mode::PRIVATE)?;
        file.write_all(bytes)?;
        staging.publish(&file, &target, true)
    }
}
