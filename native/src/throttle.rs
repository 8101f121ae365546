//! Holds reads to a rate.

use std::num::NonZeroU64;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::{Duration, Instant};

/// Idle time counts toward later reads up to this much, so a pause earns no long burst.
const MAX_CREDIT: Duration = Duration::from_millis(100);

/// Shared by all the files of an input.
#[derive(Clone, Debug, Default)]
pub(crate) struct Throttle(Option<Arc<Schedule>>);

#[derive(Debug)]
struct Schedule {
    bytes_per_second: NonZeroU64,
    paid_until: Mutex<Instant>,
}

impl Throttle {
    pub fn new(rate: Option<NonZeroU64>) -> Self {
        Self(rate.map(|bytes_per_second| {
            Arc::new(Schedule { bytes_per_second, paid_until: Mutex::new(Instant::now()) })
        }))
    }

    /// The bytes of a quarter of a second.
    #[cfg(feature = "cluster")]
    pub fn burst(&self) -> usize {
        self.0
            .as_ref()
            .and_then(|it| (it.bytes_per_second.get() / 4).try_into().ok())
            .unwrap_or(usize::MAX)
    }

    /// Sleeps until `bytes` more are within the rate.
    pub fn pay(&self, bytes: usize) {
        let Some(schedule) = &self.0 else { return };
        let mut paid_until = schedule.paid_until.lock().unwrap_or_else(PoisonError::into_inner);
        let now = Instant::now();
        let cost = Duration::from_secs_f64(bytes as f64 / schedule.bytes_per_second.get() as f64);
        *paid_until = (*paid_until).max(now.checked_sub(MAX_CREDIT).unwrap_or(now)) + cost;
        std::thread::sleep(paid_until.saturating_duration_since(now));
    }
}
