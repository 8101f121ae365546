//! Times work, and prints each result as a row of a Markdown table.

use std::time::Instant;

/// What a ratio should be.
#[derive(Clone, Copy)]
pub(crate) enum Target {
    /// At most this many times the peer's time.
    Within(f64),
    /// At least this many times as fast as the peer.
    Faster(f64),
}

pub(crate) struct Table {
    rounds: usize,
}

impl Table {
    pub fn start(rounds: usize) -> Self {
        println!(
            "| Work | Ours | Compared with | Theirs | Ratio | Target | Met |\n|---|--:|---|--:|--:|---|---|"
        );
        Self { rounds }
    }

    /// The same table, for work that is too slow for more rounds.
    pub fn at_most(&self, rounds: usize) -> Self {
        Self { rounds: self.rounds.min(rounds) }
    }

    /// The best seconds of each. They take turns, so that a busy moment hits all alike.
    pub fn race<const N: usize>(&self, mut works: [&mut dyn FnMut(); N]) -> [f64; N] {
        let mut best = [f64::INFINITY; N];
        for _ in 0..self.rounds {
            for (work, best) in works.iter_mut().zip(&mut best) {
                let start = Instant::now();
                work();
                *best = best.min(start.elapsed().as_secs_f64());
            }
        }
        best
    }

    pub fn compare(&self, work: &str, ours: f64, peer: &str, theirs: f64, target: Target) {
        let (ratio, wanted, is_met) = match target {
            Target::Within(most) => (
                format!("{:.2}× the time", ours / theirs),
                format!("at most {most}"),
                ours / theirs <= most,
            ),
            Target::Faster(least) => (
                format!("{:.2}× as fast", theirs / ours),
                format!("at least {least}"),
                theirs / ours >= least,
            ),
        };
        let time = |seconds: f64| format!("{:.1} ms", seconds * 1000.0);
        self.row([work, &time(ours), peer, &time(theirs), &ratio, &wanted], is_met);
    }

    pub fn row(&self, cells: [&str; 6], is_met: bool) {
        println!("| {} | {} |", cells.join(" | "), if is_met { "yes" } else { "**no**" });
    }
}
