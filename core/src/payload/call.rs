//! Lets a long-lived `Decoding` recover from a registry's outage.
//!
//! A command keeps every answer of a registry, so that one run gives one verdict. A service must
//! retry after a failure, and see a schema that has just been registered.

use super::Decoding;
use crate::error::Error;

/// One use of a long-lived [`Decoding`]. It ignores the failures of earlier calls.
#[derive(Clone, Debug)]
pub struct Call {
    decoding: Decoding,
    earlier_failures: u64,
}

impl Decoding {
    /// Starts a call. Failed and missed lookups will be retried, if they have
    /// [expired](super::Registry::expire).
    pub fn begin(&self) -> Call {
        self.0.catalog.renew();
        Call { decoding: self.clone(), earlier_failures: self.0.catalog.failures() }
    }
}

impl Call {
    /// Fails if a registry has left a question open since the call began, on any thread.
    pub fn check(&self) -> Result<(), Error> {
        let catalog = &self.decoding.0.catalog;
        let failure = (catalog.failures() > self.earlier_failures).then(|| catalog.failure());
        failure.flatten().map_or(Ok(()), |why| Err(Error::Registry(why)))
    }

    /// A counter that changes whenever lookups are to be retried.
    pub fn round(&self) -> u64 {
        self.decoding.0.catalog.round()
    }
}
