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
use std::thread;
use std::time::Duration;

use recordscope_core::api::{self, Error, OpenOptions};
use recordscope_core::log::Log;

pub use pull::PullOutput;

use crate::ClientConfig;
use crate::throttle::Throttle;
use address::Address;
use client::Client;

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
    let client = Client::new(address, config, throttle, reading.max_batch_size)?;
    let look = move || {
        let mut log = Log::from_cluster(client.look()?);
        log.options = reading;
        Ok(log)
    };
    let input = api::Input::of_log(look()?, options.decoding.clone());
    let reopen = move |waits| {
        thread::sleep(if waits { FOLLOW_PAUSE } else { Duration::ZERO });
        look()
    };
    Ok(input.reopened_by(Arc::new(reopen)).downloaded_by(Arc::new(download::to_temporary_files)))
}
