//! Partitions made on the spot, with the indexes and snapshots that a broker would write.

use std::collections::BTreeMap;
use std::ops::Range;

use recordscope_core::log::Log;
use recordscope_core::record::{BatchSettings, Builder};
use recordscope_core::source::File;

use super::{FIRST_TIME, Scratch};

const INDEX_INTERVAL: usize = 4096;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Role {
    Plain,
    /// A producer id and its base sequence.
    Idempotent(i64, i32),
    InTransaction(i64),
    Commit(i64),
    Abort(i64),
}

/// One batch.
#[derive(Clone, Debug)]
pub struct Write {
    pub first: i64,
    /// One for each record.
    pub times: Vec<i64>,
    pub role: Role,
    pub epoch: i32,
    pub value_size: usize,
}

impl Write {
    /// Records that are a second apart, as their offsets are.
    pub fn new(offsets: Range<i64>, role: Role) -> Self {
        let times = offsets.clone().map(|offset| FIRST_TIME + offset * 1000).collect();
        Self { first: offsets.start, times, role, epoch: 0, value_size: 10 }
    }

    pub fn end(&self) -> i64 {
        self.first + self.times.len() as i64
    }

    pub fn is_marker(&self) -> bool {
        matches!(self.role, Role::Commit(_) | Role::Abort(_))
    }

    pub fn bytes(&self) -> Vec<u8> {
        let mut settings = BatchSettings::new(2);
        (settings.partition_leader_epoch, settings.control) = (self.epoch, self.is_marker());
        (settings.producer_id, settings.base_sequence, settings.transactional) = match self.role {
            Role::Plain => (-1, -1, false),
            Role::Idempotent(id, sequence) => (id, sequence, false),
            Role::InTransaction(id) => (id, 0, true),
            Role::Commit(id) | Role::Abort(id) => (id, -1, true),
        };
        settings.producer_epoch = if self.role == Role::Plain { -1 } else { 0 };
        let (mut builder, mut bytes) = (Builder::default(), Vec::new());
        let mut batch = builder.begin(settings, &mut bytes).unwrap();
        let value = vec![b'v'; self.value_size];
        for (offset, &time) in (self.first..).zip(&self.times) {
            match self.is_marker() {
                true => batch.append_marker(offset, time, matches!(self.role, Role::Commit(_)), 0),
                false => batch.append(offset, time, None, Some(&value), []),
            }
            .unwrap();
        }
        batch.finish().unwrap();
        bytes
    }
}

/// The files of `orders-0` by their paths, which start with `../` for its checkpoints.
#[derive(Clone, Default)]
pub struct Folder(pub BTreeMap<String, Vec<u8>>);

impl Folder {
    pub fn new<S: AsRef<[Write]>>(segments: impl IntoIterator<Item = S>) -> Self {
        let (mut folder, mut open) = (Self::default(), BTreeMap::new());
        for writes in segments {
            let writes = writes.as_ref();
            folder.put(&format!("{:020}.snapshot", writes[0].first), snapshot(&open));
            folder.add_segment(writes);
            for write in writes {
                match write.role {
                    Role::InTransaction(id) => drop(open.entry(id).or_insert(write.first)),
                    Role::Commit(id) | Role::Abort(id) => drop(open.remove(&id)),
                    _ => {}
                }
            }
        }
        folder
    }

    fn add_segment(&mut self, writes: &[Write]) {
        let base = writes[0].first;
        let (mut log, mut offsets, mut times) = (Vec::new(), Vec::new(), Vec::new());
        let (mut indexed, mut highest) = (0, (-1, 0));
        let mut note_time = |(time, offset): (i64, i32)| {
            let entry = [&time.to_be_bytes()[..], &offset.to_be_bytes()].concat();
            if !times.ends_with(&entry) {
                times.extend(entry);
            }
        };
        for write in writes {
            let (last, time) =
                ((write.end() - 1 - base) as i32, *write.times.iter().max().unwrap());
            if time > highest.0 {
                highest = (time, last);
            }
            if log.len() - indexed > INDEX_INTERVAL {
                offsets.extend([last, log.len() as i32].map(i32::to_be_bytes).as_flattened());
                note_time(highest);
                indexed = log.len();
            }
            log.extend(write.bytes());
        }
        note_time(highest);
        for (ending, bytes) in [("log", log), ("index", offsets), ("timeindex", times)] {
            self.put(&format!("{base:020}.{ending}"), bytes);
        }
    }

    pub fn put(&mut self, path: &str, bytes: impl Into<Vec<u8>>) {
        self.0.insert(path.into(), bytes.into());
    }

    /// `name` is `log-start` or `replication`.
    pub fn checkpoint(&mut self, name: &str, offset: i64) {
        self.put(&format!("../{name}-offset-checkpoint"), format!("0\n1\norders 0 {offset}\n"));
    }

    pub fn log(&self) -> Log {
        let files = self.0.iter().map(|(path, it)| File::from_bytes(&**path, None, it.clone()));
        Log::from_files(Some("orders-0"), files.collect())
    }

    /// Returns the path of `DIRECTORY/orders-0`.
    pub fn save(&self, scratch: &Scratch, directory: &str) -> String {
        std::fs::create_dir_all(scratch.path(&format!("{directory}/orders-0"))).unwrap();
        for (path, bytes) in &self.0 {
            scratch.file(&format!("{directory}/orders-0/{path}"), bytes);
        }
        scratch.path(&format!("{directory}/orders-0"))
    }
}

/// Only the producers with an open transaction.
fn snapshot(open: &BTreeMap<i64, i64>) -> Vec<u8> {
    let mut body = (open.len() as i32).to_be_bytes().to_vec();
    for (id, first) in open {
        body.extend([&id.to_be_bytes()[..], &[0; 30], &first.to_be_bytes()].concat());
    }
    [&[0, 1], &crc32c::crc32c(&body).to_be_bytes()[..], &body].concat()
}
