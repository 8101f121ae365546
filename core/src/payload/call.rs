//! Calls on schemas that outlive an outage.
//!
//! A command keeps every answer of a registry, so that one run gives one verdict. A service must
//! get over a failure, and see a schema that has just been registered.

use super::Decoding;
use crate::error::Error;

/// One use of a long-lived [`Decoding`], which earlier failures do not concern.
#[derive(Clone, Debug)]
pub struct Call {
    decoding: Decoding,
    earlier_failures: u64,
}

impl Decoding {
    /// What registries lacked or failed to say will be asked again, if that has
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

    /// It changes whenever something is to be asked again.
    pub fn round(&self) -> u64 {
        self.decoding.0.catalog.round()
    }
}
