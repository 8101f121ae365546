//! A client that only reads a cluster: its connections, logins and retries.

mod address;
mod client;
mod connection;
mod download;
mod fetching;
mod jaas;
mod oauth;
mod pull;
mod sasl;
mod stores;
mod tls;

use std::path::Path;
use std::sync::Arc;
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::Duration;

use recordscope_core::api::{self, Error, OpenOptions};
use recordscope_core::log::Log;
use recordscope_core::source::ReadError;

pub use pull::PullOutput;

use crate::ClientConfig;
use crate::throttle::Throttle;
use address::Address;
use client::Client;

/// The longest that a caller waits without being able to cancel.
const TICK: Duration = Duration::from_millis(50);
/// Between two looks at the ends of the logs.
const FOLLOW_PAUSE: Duration = Duration::from_millis(250);

/// Whether an input is named by a `kafka://` URL.
pub fn is_cluster(input: &Path) -> bool {
    input.to_str().and_then(Address::after_scheme).is_some()
}

/// Asks where each partition starts and ends now. No record is fetched yet.
pub(crate) fn open(
    url: &Path,
    config: &ClientConfig,
    throttle: Throttle,
    options: &OpenOptions,
) -> Result<api::Input, Error> {
    let address = Address::parse(&url.to_string_lossy()).map_err(Error::Invalid)?;
    let reading = options.reading();
    let look = move |client: &Client| {
        let mut log = Log::from_cluster(client.look()?);
        log.options = reading;
        Ok(log)
    };
    // On a thread, so that the caller can be interrupted while a broker is silent.
    let (config, (done, waiting)) = (config.clone(), mpsc::channel::<()>());
    let opening = thread::spawn(move || {
        let (_done, client) =
            (done, Client::new(address, &config, throttle, reading.max_batch_size)?);
        Ok::<_, Error>((look(&client)?, client))
    });
    while waiting.recv_timeout(TICK) == Err(RecvTimeoutError::Timeout) {
        options
            .on_progress
            .iter()
            .try_for_each(|tell| tell(0))
            .map_err(|cause| ReadError { file: None, cause })?;
    }
    let (log, client) = opening.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))?;
    let input = api::Input::of_log(log, options.decoding.clone());
    let reopen = move |waits| {
        thread::sleep(if waits { FOLLOW_PAUSE } else { Duration::ZERO });
        look(&client)
    };
    Ok(input.reopened_by(Arc::new(reopen)).downloaded_by(Arc::new(download::to_temporary_files)))
}
