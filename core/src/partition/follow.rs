//! Reads partitions to their ends, and then what a broker appends to them.
//!
//! Each round lists the files anew, and goes on after the last batch of each partition that has
//! changed. That batch is looked at again, which shows whether the log was cut back meanwhile.

use std::collections::{HashMap, HashSet, VecDeque};
use std::sync::Arc;

use bytes::Bytes;

use super::seek::Seeker;
use super::{Partition, PartitionRange, Place, select};
use crate::finding::{Code, Finding};
use crate::record::BatchStart;
use crate::scan::{Filter, Piece, ReadOptions, Scope, Stream};
use crate::source::ReadError;

/// Lists the partitions. It is told whether to let some time pass first.
pub(crate) type Relist = Box<dyn Fn(bool) -> Result<Vec<PartitionRange>, ReadError> + Send>;

/// The last batch that has been passed on.
#[derive(Clone)]
struct Cursor {
    file: Option<String>,
    position: u64,
    batch: BatchStart,
}

/// What changes when a partition has more to give: its last segment, and its high watermark.
type State = (Option<(String, u64, Option<i64>)>, Option<i64>);

fn state_of(partition: &Partition) -> State {
    let last = partition.segments.last().map(|it| &it.log);
    (
        last.map(|it| (it.path().into(), it.size(), it.modified())),
        partition.checkpoints.high_watermark,
    )
}

/// One partition's share of a round.
struct Turn {
    path: String,
    pieces: Stream<Piece>,
    last_file: Option<String>,
    /// Where the last round ended, and whether that batch is still there.
    resumed: Option<(Cursor, bool)>,
    /// The findings that no batch has followed yet.
    held: Vec<Piece>,
}

pub(crate) struct Follower {
    relist: Relist,
    filter: Filter,
    /// What `tail` counts, until the first round is over.
    scope: Option<Scope>,
    options: ReadOptions,
    has_listed: bool,
    waiting: std::vec::IntoIter<PartitionRange>,
    turn: Option<Turn>,
    states: HashMap<String, State>,
    cursors: HashMap<String, Cursor>,
    reported: HashSet<String>,
    ready: VecDeque<Piece>,
    progress: u64,
    has_ended: bool,
}

impl Follower {
    pub fn new(
        relist: Relist,
        filter: &Filter,
        scope: Option<Scope>,
        options: ReadOptions,
    ) -> Self {
        let (waiting, turn, states, cursors, reported, ready) = Default::default();
        let (filter, has_listed, progress, has_ended) = (filter.clone(), false, 0, false);
        Self {
            relist,
            filter,
            scope,
            options,
            has_listed,
            waiting,
            turn,
            states,
            cursors,
            reported,
            ready,
            progress,
            has_ended,
        }
    }

    fn advance(&mut self) -> Result<(), ReadError> {
        if let Some(mut turn) = self.turn.take() {
            match turn.pieces.next().transpose()? {
                Some(piece) => {
                    self.take(&mut turn, piece);
                    self.turn = Some(turn);
                }
                None => self.finish(turn),
            }
        } else if let Some(range) = self.waiting.next() {
            self.begin(range);
        } else if !self.has_listed || self.scope.is_none() {
            self.waiting = (self.relist)(self.scope.is_none())?.into_iter();
            // Whoever waits can cancel between two rounds.
            self.ready.push_back(Piece {
                has_caught_up: std::mem::replace(&mut self.has_listed, true),
                ..Piece::empty(Arc::default(), self.progress)
            });
        } else {
            self.scope = None;
            self.ready.push_back(Piece {
                has_caught_up: true,
                ..Piece::empty(Arc::default(), self.progress)
            });
        }
        Ok(())
    }

    fn begin(&mut self, mut range: PartitionRange) {
        let (path, state) = (range.partition.path().to_owned(), state_of(&range.partition));
        if self.states.insert(path.clone(), state.clone()) == Some(state) {
            return;
        }
        let (partition, mut resumed) = (range.partition.as_read().clone(), None);
        if let Some(cursor) = self.cursors.get(&path).cloned() {
            let next = cursor.batch.last_offset.saturating_add(1);
            let place = place_of(&cursor, &partition);
            let finding = place.is_none().then(|| describe_loss(&partition, next)).flatten();
            if let Some(finding) = finding.map(|it| it.in_file(cursor.file.clone())) {
                self.has_ended = finding.code == Code::FileChanged;
                let origin = Arc::new(partition.origin());
                self.ready.push_back(Piece {
                    finding: Some(finding),
                    ..Piece::empty(origin, self.progress)
                });
            }
            range.places.start = place.unwrap_or_else(|| partition.before_offset(next));
            resumed = Some((cursor, place.is_some()));
        }
        let last_file = partition.segments.last().and_then(|it| it.origin.file.clone());
        let pieces = select::pieces(vec![range], &self.filter, self.scope, self.options);
        self.turn = Some(Turn { path, pieces, last_file, resumed, held: Vec::new() });
    }

    fn take(&mut self, turn: &mut Turn, mut piece: Piece) {
        match &turn.resumed {
            Some((cursor, true)) if piece.origin.file == cursor.file => {
                let known =
                    (cursor.position + cursor.batch.size() as u64).saturating_sub(piece.position);
                piece.advance(piece.batches.len().min(known as usize));
            }
            Some((cursor, false)) => {
                piece.log_start =
                    piece.log_start.max(Some(cursor.batch.last_offset.saturating_add(1)));
            }
            _ => {}
        }
        self.progress += piece.batches.len() as u64;
        piece.progress = self.progress;
        if let Some((at, batch)) = piece.batch_starts().last() {
            let (file, position) = (piece.origin.file.clone(), piece.position + at as u64);
            self.cursors.insert(turn.path.clone(), Cursor { file, position, batch });
            std::mem::take(&mut turn.held).into_iter().for_each(|held| self.report(held));
        }
        if piece.finding.is_some() {
            turn.held.push(Piece { batches: Bytes::new(), ..piece.clone() });
        }
        self.ready.push_back(Piece { finding: None, evidence: Bytes::new(), ..piece });
    }

    /// What is wrong at the very end may be a write or a transaction that is under way, and what was
    /// appended meanwhile comes in the next round.
    fn finish(&mut self, turn: Turn) {
        for piece in turn.held {
            let may_pass = |it: &Finding| {
                it.start.is_some() && it.file == turn.last_file
                    || matches!(it.code, Code::OpenTransaction | Code::StaleHighWatermark)
                    || it.code == Code::FileChanged && !it.is_error()
            };
            if !piece.finding.as_ref().is_some_and(may_pass) {
                self.report(piece);
            }
        }
    }

    fn report(&mut self, piece: Piece) {
        if piece.finding.as_ref().is_some_and(|it| self.reported.insert(it.to_string())) {
            self.ready.push_back(piece);
        }
    }
}

/// Where the cursor's batch is, if it is still where it was.
fn place_of(cursor: &Cursor, partition: &Partition) -> Option<Place> {
    let segment = partition.segments.iter().position(|it| it.origin.file == cursor.file)?;
    let found = Seeker::of_log(&partition.segments[segment])?.batch_start_at(cursor.position)?;
    (found == cursor.batch).then_some(Place { segment, position: cursor.position })
}

/// Why reading cannot simply go on at the offset `next`. The cleaner and retention leave the last
/// segment alone, so a change there is a truncation.
fn describe_loss(partition: &Partition, next: i64) -> Option<Finding> {
    let [first, last] =
        [partition.segments.first(), partition.segments.last()].map(|it| it?.base_offset);
    if last < Some(next) {
        return Some(Finding::error(
            Code::FileChanged,
            "The log was cut back or replaced while it was followed, so some of the records above may no longer be in it.",
            "A follower does that after a change of leader. Run the command again.",
        ).offsets(None, Some(next - 1)));
    }
    let first = first.filter(|&first| first > next)?;
    let finding = Finding::error(
        Code::MissingOffsets,
        "Records were deleted before they could be read.",
        "Retention is faster than the reader of this output.",
    );
    Some(finding.offsets(Some(next), Some(first - 1)))
}

impl Iterator for Follower {
    type Item = Result<Piece, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        while self.ready.is_empty() && !self.has_ended {
            if let Err(error) = self.advance() {
                self.has_ended = true;
                return Some(Err(error));
            }
        }
        self.ready.pop_front().map(Ok)
    }
}
