//! Works on all cores, and delivers the results in order and in bounded memory.

use std::collections::BTreeMap;
use std::num::NonZeroUsize;
use std::panic::{self, AssertUnwindSafe};
use std::sync::{Arc, Condvar, LazyLock, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use recordscope_core::scan::{Executor, Sequential, Stream};
use recordscope_core::source::ReadError;

/// How far the work may run ahead of whoever takes the results.
const AHEAD_PER_THREAD: usize = 3;
/// Handing an input to another thread costs as much as a small one takes. So helpers start where
/// inputs take this long, and leave where they take less than a quarter of it.
const WORTH_HELP: Duration = Duration::from_micros(40);

/// An executor with a fixed number of threads, the caller's included.
#[derive(Clone, Copy, Debug)]
pub struct Threads {
    count: NonZeroUsize,
    /// Whether the next input may be long in coming, as from a pipe.
    may_stall: bool,
}

impl Threads {
    /// `None` means one for each core.
    pub fn new(count: Option<NonZeroUsize>) -> Self {
        // Asking reads several files, which takes longer than a small input does.
        static CORES: LazyLock<NonZeroUsize> =
            LazyLock::new(|| thread::available_parallelism().unwrap_or(NonZeroUsize::MIN));
        let cores = *CORES;
        // More than that would only take memory.
        let most = cores.saturating_add(7);
        Self { count: count.unwrap_or(cores).min(most), may_stall: false }
    }

    /// The same for inputs that may stall. The caller then never waits for one while a result is
    /// under way, and one more helper takes its place.
    pub(crate) fn stalling(self, may_stall: bool) -> Self {
        Self { may_stall, ..self }
    }
}

impl Default for Threads {
    fn default() -> Self {
        Self::new(None)
    }
}

impl Executor for Threads {
    fn map<I, O, S>(
        &self,
        inputs: Stream<I>,
        work: impl Fn(I, &mut S) -> (O, Option<I>) + Send + Sync + 'static,
    ) -> Stream<O>
    where
        I: Send + 'static,
        O: Send + 'static,
        S: Default + Send + 'static,
    {
        let threads = self.count.get();
        if threads == 1 {
            return Sequential.map(inputs, work);
        }
        let board = Board {
            done: BTreeMap::new(),
            taken: 0,
            delivered: 0,
            is_taking: false,
            is_exhausted: false,
            sleepers: 0,
            unstarted: threads - usize::from(!self.may_stall),
            pace: Duration::ZERO,
        };
        let shared = Shared {
            inputs: Mutex::new(inputs),
            work,
            board: Mutex::new(board),
            changed: Condvar::new(),
            max_ahead: threads * AHEAD_PER_THREAD,
        };
        Box::new(Results {
            shared: Arc::new(shared),
            state: S::default(),
            left: None,
            may_stall: self.may_stall,
        })
    }
}

/// What became of one input; the outer error is a panic.
type Outcome<I, O> = thread::Result<Result<(O, Option<I>), ReadError>>;

struct Board<I, O> {
    done: BTreeMap<usize, Outcome<I, O>>,
    taken: usize,
    delivered: usize,
    /// Whether a thread is reading the next input. The others wait here, not on its lock.
    is_taking: bool,
    is_exhausted: bool,
    sleepers: usize,
    /// The helpers that may yet be started.
    unstarted: usize,
    /// A moving average of the time that reading an input and working on it takes.
    pace: Duration,
}

/// Each thread takes its own input and works on it at once, while the bytes are still in its cache.
struct Shared<I, O, W> {
    inputs: Mutex<Stream<I>>,
    work: W,
    board: Mutex<Board<I, O>>,
    changed: Condvar,
    max_ahead: usize,
}

type Guard<'a, I, O> = MutexGuard<'a, Board<I, O>>;

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

impl<I: Send + 'static, O: Send + 'static, W: Send + Sync + 'static> Shared<I, O, W> {
    fn announce(&self, board: &Board<I, O>) {
        if board.sleepers > 0 {
            self.changed.notify_all();
        }
    }

    fn wait<'a>(&'a self, mut board: Guard<'a, I, O>) -> Guard<'a, I, O> {
        board.sleepers += 1;
        board = self.changed.wait(board).unwrap_or_else(PoisonError::into_inner);
        board.sleepers -= 1;
        board
    }

    /// Works on the next input if that is possible now, and otherwise waits for a change.
    fn work_or_wait<'a, S: Default>(
        self: &'a Arc<Self>,
        mut board: Guard<'a, I, O>,
        state: &mut S,
    ) -> Guard<'a, I, O>
    where
        W: Fn(I, &mut S) -> (O, Option<I>),
    {
        if board.is_exhausted || board.is_taking || board.taken - board.delivered >= self.max_ahead
        {
            return self.wait(board);
        }
        board.is_taking = true;
        drop(board);
        let began = Instant::now();
        let input = panic::catch_unwind(AssertUnwindSafe(|| lock(&self.inputs).next())).transpose();

        let mut board = lock(&self.board);
        let number = board.taken;
        board.is_taking = false;
        board.is_exhausted |= !matches!(input, Some(Ok(Ok(_))));
        board.taken += usize::from(input.is_some());
        self.announce(&board);
        let Some(input) = input else { return board };
        // Never at the first: a sample or a preview often takes only one result.
        let wants_help = board.unstarted > 0 && board.pace >= WORTH_HELP;
        board.unstarted -= usize::from(wants_help);
        drop(board);
        if wants_help {
            self.clone().start_helper();
        }

        let outcome = input.and_then(|input| {
            panic::catch_unwind(AssertUnwindSafe(|| input.map(|input| (self.work)(input, state))))
        });
        let time = began.elapsed();
        let mut board = lock(&self.board);
        board.pace = (board.pace * 7 + time) / 8;
        board.done.insert(number, outcome);
        self.announce(&board);
        board
    }

    /// Helpers are never joined: one may be blocked on a pipe that will never close.
    fn start_helper<S: Default>(self: Arc<Self>)
    where
        W: Fn(I, &mut S) -> (O, Option<I>),
    {
        // If the system has no thread to spare, the others do the work.
        let _ = thread::Builder::new().name("recordscope".into()).spawn(move || {
            let (mut state, mut board) = (S::default(), lock(&self.board));
            while !board.is_exhausted && board.pace >= WORTH_HELP / 4 {
                board = self.work_or_wait(board, &mut state);
            }
            board.unstarted += 1;
        });
    }
}

struct Results<I, O, S, W> {
    shared: Arc<Shared<I, O, W>>,
    state: S,
    /// What the work left of the input that was delivered last.
    left: Option<I>,
    may_stall: bool,
}

impl<I, O, S, W> Results<I, O, S, W>
where
    I: Send + 'static,
    O: Send + 'static,
    S: Default + Send + 'static,
    W: Fn(I, &mut S) -> (O, Option<I>) + Send + Sync + 'static,
{
    fn next_outcome(&mut self) -> Option<Outcome<I, O>> {
        let mut board = lock(&self.shared.board);
        loop {
            let number = board.delivered;
            if let Some(outcome) = board.done.remove(&number) {
                board.delivered += 1;
                self.shared.announce(&board);
                return Some(outcome);
            }
            if board.is_exhausted && board.taken == number {
                return None;
            }
            board = match self.may_stall && board.taken > number {
                true => self.shared.wait(board),
                false => self.shared.work_or_wait(board, &mut self.state),
            };
        }
    }
}

impl<I, O, S, W> Iterator for Results<I, O, S, W>
where
    I: Send + 'static,
    O: Send + 'static,
    S: Default + Send + 'static,
    W: Fn(I, &mut S) -> (O, Option<I>) + Send + Sync + 'static,
{
    type Item = Result<O, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        let result = match self.left.take() {
            Some(input) => Ok((self.shared.work)(input, &mut self.state)),
            None => self.next_outcome()?.unwrap_or_else(|panic| panic::resume_unwind(panic)),
        };
        Some(result.map(|(output, left)| {
            self.left = left;
            output
        }))
    }
}

impl<I, O, S, W> Drop for Results<I, O, S, W> {
    fn drop(&mut self) {
        lock(&self.shared.board).is_exhausted = true;
        self.shared.changed.notify_all();
    }
}

#[cfg(test)]
mod tests {
    use std::sync::atomic::{AtomicUsize, Ordering};

    use super::*;

    fn threads(count: usize) -> Threads {
        Threads::new(NonZeroUsize::new(count))
    }

    /// Work that is worth helpers.
    fn slowly<T>(input: T, (): &mut ()) -> (T, Option<T>) {
        take_long();
        (input, None)
    }

    fn take_long() {
        thread::sleep(10 * WORTH_HELP);
    }

    #[test]
    fn results_and_what_is_left_of_an_input_come_in_order() {
        let ranges = (0..2000).map(|block| Ok(block * 3..block * 3 + 3));
        let first = |mut range: std::ops::Range<u32>, (): &mut ()| {
            // Helpers come and go.
            (range.start % 600 < 60).then(take_long);
            (range.next().unwrap(), (!range.is_empty()).then_some(range))
        };
        assert!(threads(5).map(Box::new(ranges), first).map(Result::unwrap).eq(0..6000));
    }

    #[test]
    fn the_work_does_not_run_away_from_its_reader() {
        let taken = Arc::new(AtomicUsize::new(0));
        let counter = taken.clone();
        let endless = std::iter::repeat_with(move || Ok(counter.fetch_add(1, Ordering::SeqCst)));
        for delivered in threads(4).map(Box::new(endless), slowly).take(500) {
            take_long();
            assert!(taken.load(Ordering::SeqCst) <= delivered.unwrap() + 1 + 4 * AHEAD_PER_THREAD);
        }
    }

    #[test]
    fn one_result_takes_one_input() {
        let taken = Arc::new(AtomicUsize::new(0));
        let counter = taken.clone();
        let endless = std::iter::repeat_with(move || Ok(counter.fetch_add(1, Ordering::SeqCst)));
        let mut results = threads(4).map(Box::new(endless), slowly);
        assert_eq!(results.next().unwrap().unwrap(), 0);
        thread::sleep(Duration::from_millis(50));
        assert_eq!(taken.load(Ordering::SeqCst), 1);
    }

    #[test]
    fn no_more_helpers_start_than_there_are_inputs() {
        static STATES: AtomicUsize = AtomicUsize::new(0);
        struct State;
        impl Default for State {
            fn default() -> Self {
                STATES.fetch_add(1, Ordering::SeqCst);
                Self
            }
        }
        let work = |_: u32, _: &mut State| (take_long(), None);
        threads(8).map(Box::new((0..2).map(Ok)), work).for_each(drop);
        thread::sleep(Duration::from_millis(50));
        assert!(STATES.load(Ordering::SeqCst) <= 2);
    }

    #[test]
    fn helpers_share_the_rest() {
        let work = |_: u32, (): &mut ()| (slowly(thread::current().id(), &mut ()).0, None);
        let mut workers = threads(2).map(Box::new((0..10_000).map(Ok)), work);
        assert!(workers.any(|worker| {
            thread::sleep(Duration::from_millis(1));
            worker.unwrap() != thread::current().id()
        }));
    }

    #[test]
    #[should_panic(expected = "at 70")]
    fn a_panic_reaches_the_caller() {
        let work = |number, state: &mut ()| match number {
            70 => panic!("at 70"),
            _ => slowly(number, state),
        };
        threads(3).map(Box::new((0..100).map(Ok)), work).for_each(drop);
    }
}
