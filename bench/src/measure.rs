//! Times work, and prints each result as a row of a Markdown table.

use std::cell::RefCell;
use std::rc::Rc;
use std::time::Instant;

/// What a ratio should be.
#[derive(Clone, Copy)]
pub(crate) enum Target {
    /// At most this many times the peer's time.
    Within(f64),
    /// At least this many times as fast as the peer.
    Faster(f64),
}

pub(crate) fn seconds(mut work: impl FnMut()) -> f64 {
    let start = Instant::now();
    work();
    start.elapsed().as_secs_f64()
}

pub(crate) fn median(mut times: Vec<f64>) -> f64 {
    times.sort_by(f64::total_cmp);
    times[times.len() / 2]
}

pub(crate) struct Table {
    rounds: usize,
    /// How much of its target each comparison reaches, and the words for it.
    standings: Rc<RefCell<Vec<(f64, String)>>>,
}

impl Table {
    pub fn start(rounds: usize) -> Self {
        println!(
            "| Work | Ours | Compared with | Theirs | Ratio | Target | Met |\n|---|--:|---|--:|--:|---|---|"
        );
        Self { rounds, standings: Rc::default() }
    }

    /// The same table, for work that is too slow for more rounds.
    pub fn at_most(&self, rounds: usize) -> Self {
        Self { rounds: self.rounds.min(rounds), standings: self.standings.clone() }
    }

    /// The median seconds of each. They take turns, so that a busy moment hits all alike.
    pub fn race<const N: usize>(&self, mut works: [&mut dyn FnMut(); N]) -> [f64; N] {
        let rounds = Vec::from_iter((0..self.rounds).map(|_| works.each_mut().map(seconds)));
        std::array::from_fn(|index| median(rounds.iter().map(|it| it[index]).collect()))
    }

    pub fn compare(&self, work: &str, ours: f64, peer: &str, theirs: f64, target: Target) {
        let (ratio, wanted, reached) = match target {
            Target::Within(most) => (
                format!("{:.2}× the time", ours / theirs),
                format!("at most {most}"),
                most * theirs / ours,
            ),
            Target::Faster(least) => (
                format!("{:.2}× as fast", theirs / ours),
                format!("at least {least}"),
                theirs / ours / least,
            ),
        };
        let time = |seconds: f64| match seconds {
            ..0.001 => format!("{:.0} µs", seconds * 1e6),
            _ => format!("{:.1} ms", seconds * 1e3),
        };
        self.row([work, &time(ours), peer, &time(theirs), &ratio, &wanted], reached >= 1.0);
        let words = format!("{work}, against {peer}: {ratio}, for {wanted}");
        self.standings.borrow_mut().push((reached, words));
    }

    /// Prints the ratios that are furthest from their targets.
    pub fn finish(self) {
        let mut standings = self.standings.take();
        standings.sort_by(|one, other| one.0.total_cmp(&other.0));
        println!("\nThe worst ratios:\n");
        standings.iter().take(10).for_each(|(_, words)| println!("- {words}"));
    }

    pub fn row(&self, cells: [&str; 6], is_met: bool) {
        println!("| {} | {} |", cells.join(" | "), if is_met { "yes" } else { "**no**" });
    }
}
