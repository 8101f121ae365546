//! A real log directory in memory, of which one partition is the victim.

use std::collections::BTreeMap;
use std::fs;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use recordscope_core::log::Log;
use recordscope_core::source::File;

use crate::support::Role::{Abort, Commit, InTransaction, Plain};
use crate::support::*;

/// A file, with the place in the victim's log that each byte was written to.
#[derive(Clone, Default)]
pub struct Content {
    pub bytes: Vec<u8>,
    /// `None` for a byte that an accident has put there.
    pub sources: Vec<Option<u32>>,
}

impl Content {
    pub fn foreign(bytes: impl Into<Vec<u8>>) -> Self {
        let bytes = bytes.into();
        Self { sources: vec![None; bytes.len()], bytes }
    }

    pub fn part(&self, span: Range<usize>) -> Self {
        Self { bytes: self.bytes[span.clone()].into(), sources: self.sources[span].into() }
    }

    pub fn splice(&mut self, span: Range<usize>, new: Self) {
        self.bytes.splice(span.clone(), new.bytes);
        self.sources.splice(span, new.sources);
    }
}

/// One batch of the victim's, as the broker wrote it.
pub struct Batch {
    pub bytes: Vec<u8>,
    /// Its place in all segments together.
    pub source: u32,
    pub offsets: Vec<i64>,
    pub first: i64,
    pub last: i64,
    pub producer: i64,
    pub is_control: bool,
    /// Whether its transaction was committed; `None` outside of one, or while it is open.
    pub is_committed: Option<bool>,
}

/// A partition before any accident.
pub struct Victim {
    pub name: String,
    pub batches: Vec<Batch>,
    pub log_start: i64,
    pub high_watermark: Option<i64>,
    /// The cleaner has passed the offsets before this.
    pub cleaned_to: i64,
    pub files: BTreeMap<String, Arc<Content>>,
}

pub static VICTIMS: LazyLock<Vec<Victim>> = LazyLock::new(|| {
    let real = [
        ("logdir/broker-1", "events-0 events-1 payments-0 payments-1 audit-0 trimmed-0"),
        ("logdir/broker-1", "balances-0 device-state-0 recompressed-0 __consumer_offsets-2"),
        ("kafka4/broker-1", "events-0 payments-0 device-state-0 trimmed-0"),
        ("replicas/healthy/broker-1", "ledger-0"),
        ("legacy/0.11.0.0", "upgraded-0 deleted-0"),
        ("legacy/0.8.2.2", "plain-0 compressed-0"),
    ];
    let real =
        real.iter().flat_map(|(broker, names)| names.split(' ').map(|it| copied(broker, it)));
    real.chain([long()]).collect()
});

fn copied(broker: &str, name: &str) -> Victim {
    let within =
        |file: &str| Path::new(file).strip_prefix(data(broker)).unwrap().display().to_string();
    let all = files(broker, "").into_iter().map(|file| (within(&file), fs::read(file).unwrap()));
    let is_wanted = |path: &str| match path.split_once('/') {
        Some((folder, _)) => {
            folder == name || ["__tr", "__cl"].iter().any(|own| folder.starts_with(own))
        }
        None => path.ends_with("-checkpoint"),
    };
    victim(name, all.filter(|(path, _)| is_wanted(path)).collect())
}

/// The brokers' segments are a page or two long. These have dozens, and transactions throughout.
fn long() -> Victim {
    let (mut writes, mut next, mut open) = (Vec::new(), 0, [false; 2]);
    for (number, choice) in noise(7, 900).into_iter().enumerate() {
        let producer = usize::from(choice & 1);
        let (role, count) = match choice >> 4 {
            0 if std::mem::take(&mut open[producer]) => (Abort(producer as i64), 1),
            1 if std::mem::take(&mut open[producer]) => (Commit(producer as i64), 1),
            2..6 if number < 850 => {
                open[producer] = true;
                (InTransaction(producer as i64), 2)
            }
            _ => (Plain, 1 + i64::from(choice % 7)),
        };
        let write = Write::new(next..next + count, role);
        writes.push(Write {
            epoch: number as i32 / 400,
            value_size: choice as usize % 50,
            ..write
        });
        next += count;
    }
    let mut folder = Folder::new(writes.chunks(300));
    let epochs = [0, 400, 800].map(|at| format!("{} {}\n", at / 400, writes[at].first));
    folder.put("leader-epoch-checkpoint", format!("0\n3\n{}", epochs.concat()));
    folder.0.extend(abort_indexes(&writes));
    folder.checkpoint("replication", next);
    folder.put("../cleaner-offset-checkpoint", "");
    folder.put("../log-start-offset-checkpoint", "");
    let place =
        |path: String| path.strip_prefix("../").map_or(format!("orders-0/{path}"), Into::into);
    victim("orders-0", folder.0.into_iter().map(|(path, bytes)| (place(path), bytes)).collect())
}

fn abort_indexes(writes: &[Write]) -> BTreeMap<String, Vec<u8>> {
    let (mut indexes, mut open) = (BTreeMap::<_, Vec<u8>>::new(), BTreeMap::new());
    for (number, write) in writes.iter().enumerate() {
        match write.role {
            InTransaction(id) => drop(open.entry(id).or_insert(write.first)),
            Commit(id) => drop(open.remove(&id)),
            Abort(id) => {
                let first = open.remove(&id).unwrap();
                let stable = open.values().min().copied().unwrap_or(write.end());
                let name = format!("{:020}.txnindex", writes[number / 300 * 300].first);
                let entry = [id, first, write.first, stable].map(i64::to_be_bytes).concat();
                indexes.entry(name).or_default().extend([&[0, 0], &entry[..]].concat());
            }
            _ => {}
        }
    }
    indexes
}

fn victim(name: &str, all: Vec<(String, Vec<u8>)>) -> Victim {
    let (mut files, mut batches, mut source) = (BTreeMap::new(), Vec::<Batch>::new(), 0);
    for (path, bytes) in all {
        let mut content = Content::foreign(bytes);
        if path.starts_with(&format!("{name}/")) && path.ends_with(".log") {
            content.sources = (source..).map(Some).take(content.bytes.len()).collect();
            for (bytes, header, offsets) in batches_of(&content.bytes) {
                let is_marker = header.control && header.record_count > 0;
                if is_marker {
                    let is_commit = commits(&bytes);
                    let own =
                        batches.iter_mut().rev().filter(|it| it.producer == header.producer_id);
                    own.take_while(|it| !it.is_control)
                        .for_each(|it| it.is_committed = Some(is_commit));
                }
                let size = bytes.len() as u32;
                batches.push(Batch {
                    bytes,
                    source,
                    offsets,
                    first: header.base_offset,
                    last: header.last_offset,
                    producer: if header.transactional { header.producer_id } else { -1 },
                    is_control: header.control,
                    is_committed: None,
                });
                source += size;
            }
        }
        files.insert(path, Arc::new(content));
    }
    let (topic, partition) = name.rsplit_once('-').unwrap();
    let entry = |kind: &str| {
        let text =
            String::from_utf8(files.get(&format!("{kind}-offset-checkpoint"))?.bytes.clone());
        let start = format!("{topic} {partition} ");
        text.unwrap().lines().find_map(|line| line.strip_prefix(&start)?.parse().ok())
    };
    Victim {
        name: name.into(),
        log_start: entry("log-start").unwrap_or(0),
        high_watermark: entry("replication"),
        cleaned_to: entry("cleaner").unwrap_or(0),
        batches,
        files,
    }
}

/// A marker's type is the last byte of its key, before the 7 bytes of its value and no headers.
pub fn commits(marker: &[u8]) -> bool {
    marker[marker.len() - 9] == 1
}

/// What a user has after some accidents.
#[derive(Clone)]
pub struct Disk {
    pub victim: &'static Victim,
    pub files: BTreeMap<String, Arc<Content>>,
    /// What has happened to it, for a failure's message.
    pub history: Vec<String>,
}

impl Disk {
    pub fn of(victim: &'static Victim) -> Self {
        Self { victim, files: victim.files.clone(), history: vec![victim.name.clone()] }
    }

    pub fn path(&self, name: &str) -> String {
        format!("{}/{name}", self.victim.name)
    }

    /// The paths of the victim's own segments.
    pub fn segments(&self) -> Vec<String> {
        let is_segment = |path: &&String| {
            let name = path.strip_prefix(&self.path("")).unwrap_or_default();
            name.len() == 24 && name.ends_with(".log")
        };
        self.files.keys().filter(is_segment).cloned().collect()
    }

    pub fn edit(&mut self, path: &str) -> &mut Content {
        Arc::make_mut(self.files.get_mut(path).unwrap())
    }

    pub fn put(&mut self, path: &str, bytes: impl Into<Vec<u8>>) {
        self.files.insert(path.into(), Arc::new(Content::foreign(bytes)));
    }

    /// Sets or removes the victim's line in a checkpoint, such as `replication`.
    pub fn checkpoint(&mut self, kind: &str, offset: Option<i64>) {
        let (topic, partition) = self.victim.name.rsplit_once('-').unwrap();
        let line = offset.map(|offset| format!("{topic} {partition} {offset}\n"));
        let text = format!("0\n{}\n{}", u8::from(line.is_some()), line.unwrap_or_default());
        self.put(&format!("{kind}-offset-checkpoint"), text);
    }

    /// As the partition's folder is opened.
    pub fn folder(&self) -> Log {
        let own = self.path("");
        self.open(&self.victim.name, |path| {
            path.strip_prefix(&own).map_or(format!("../{path}"), Into::into)
        })
    }

    /// As the log directory is.
    pub fn directory(&self) -> Log {
        self.open("kafka", str::to_owned)
    }

    fn open(&self, name: &str, place: impl Fn(&str) -> String) -> Log {
        let file = |(path, it): (&String, &Arc<Content>)| {
            File::from_bytes(place(path), None, it.bytes.clone())
        };
        Log::from_files(Some(name), self.files.iter().map(file).collect())
    }

    /// The batches that are still whole in the victim's own segments.
    pub fn intact(&self) -> Vec<&'static Batch> {
        let all = &self.victim.batches;
        let mut is_intact = vec![false; all.len()];
        for content in self.segments().iter().map(|path| &self.files[path]) {
            let mut at = 0;
            while let Some(source) = content.sources.get(at) {
                let found =
                    source.and_then(|it| all.binary_search_by_key(&it, |it| it.source).ok());
                match found.filter(|&it| content.bytes[at..].starts_with(&all[it].bytes)) {
                    Some(number) => {
                        is_intact[number] = true;
                        at += all[number].bytes.len();
                    }
                    None => at += 1,
                }
            }
        }
        all.iter().zip(is_intact).filter(|(_, is_intact)| *is_intact).map(|it| it.0).collect()
    }
}
