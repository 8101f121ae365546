//! Sends the requests that the core's client of a registry asks for, and keeps its time.

mod settings;
mod tls;

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use recordscope_core::limits::MAX_REGISTRY_ANSWER;
use recordscope_core::payload::{Registry, Wanted};
use recordscope_core::registry::{Address, Failure, Inquiry, Reach, Response, Step};
use recordscope_core::schema::Definition;
use settings::{CA, CERT, TOKEN, USER_INFO};
use ureq::Agent;
use ureq::http::{HeaderMap, Uri};

use crate::client_config::Settings;

/// How long a registry is believed that it lacks something. A replica may only be behind.
const MISS_LIFETIME: Duration = Duration::from_secs(2);

pub(crate) struct HttpRegistry {
    agent: Agent,
    address: Address,
    headers: HeaderMap,
    standing: Mutex<Standing>,
}

#[derive(Default)]
struct Standing {
    /// While there is one, nothing is sent.
    outage: Option<String>,
    /// When the outage, and what was not found, may be forgotten.
    expiry: Option<Instant>,
}

/// For the host of `url`, and no other. `ca` is a PEM file that wins over the environment's.
pub(crate) fn agent(url: &str, ca: Option<&str>, shows_certificate: bool) -> Result<Agent, String> {
    let origin: Uri = url.parse().map_err(|_| "a registry's URL has no valid host and port")?;
    let config = Agent::config_builder()
        .http_status_as_error(false)
        .max_redirects(0)
        .proxy(settings::proxy(&origin)?)
        .timeout_global(Some(settings::timeout()?))
        .tls_config(tls::config(ca, shows_certificate)?)
        .accept("application/vnd.schemaregistry.v1+json, application/json, */*")
        .user_agent(concat!("recordscope/", env!("CARGO_PKG_VERSION")));
    Ok(config.build().into())
}

impl HttpRegistry {
    /// Contacts nothing yet. Messages never repeat `url`, which may hold a password.
    /// The credentials in a client's `settings` win over the environment's.
    pub fn new(url: &str, gets_credentials: bool, own: &Settings) -> Result<Self, String> {
        let mut address = Address::parse(url).map_err(|problem| match url.contains('@') {
            true => format!("{problem}; put them in {USER_INFO}"),
            false => problem,
        })?;
        address.apicurio_id = settings::apicurio_id()?;
        let ca = own
            .get(&["schema.registry.ssl.ca.location", "schema.registry.ssl.truststore.location"]);
        let agent = agent(address.origin(), ca, gets_credentials)?;
        let headers = if gets_credentials { settings::credentials(own)? } else { HeaderMap::new() };
        Ok(Self { agent, address, headers, standing: Mutex::default() })
    }

    fn standing(&self) -> MutexGuard<'_, Standing> {
        self.standing.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn inquire(&self, wanted: &Wanted) -> Result<Vec<Definition>, Failure> {
        let mut inquiry = Inquiry::new(self.address.clone(), wanted.clone());
        loop {
            match inquiry.step() {
                Step::Get { url, pause } => {
                    thread::sleep(pause);
                    inquiry.answer(self.get(&url).map_err(transport_failure));
                }
                Step::Done(found) => return Ok(found?.into_iter().map(|it| it.0).collect()),
            }
        }
    }

    fn get(&self, url: &str) -> Result<Response, ureq::Error> {
        let add = |request: ureq::RequestBuilder<_>, (name, value)| request.header(name, value);
        let mut response = self.headers.iter().fold(self.agent.get(url), add).call()?;
        let body = response.body_mut().with_config().limit(MAX_REGISTRY_ANSWER).read_to_vec()?;
        let header = |name| Some(response.headers().get(name)?.to_str().ok()?.to_owned());
        Ok(Response {
            status: response.status().as_u16(),
            body,
            location: header("Location"),
            retry_after: header("Retry-After"),
            date: header("Date"),
        })
    }

    fn describe(&self, failure: &Failure) -> String {
        let advice = match failure.status {
            Some(401) => format!("; set {USER_INFO} to USER:PASSWORD, or {TOKEN}"),
            _ => String::new(),
        };
        failure.describe(&self.address) + &advice
    }
}

impl Registry for HttpRegistry {
    fn fetch(&self, wanted: &Wanted) -> Result<Vec<Definition>, String> {
        if let Some(outage) = &self.standing().outage {
            return Err(outage.clone());
        }
        let result = self.inquire(wanted);
        let (mut standing, now) = (self.standing(), Instant::now());
        match &result {
            Ok(found) if !found.is_empty() => {}
            // The attempts have had their pauses, so the next call may try at once.
            Err(failure) if failure.reach != Reach::Request => {
                standing.outage = Some(self.describe(failure));
                standing.expiry = Some(now + failure.retry_after);
            }
            _ => _ = standing.expiry.get_or_insert(now + MISS_LIFETIME),
        }
        result.map_err(|failure| self.describe(&failure))
    }

    fn expire(&self) -> bool {
        let mut standing = self.standing();
        let has_expired = standing.expiry.is_some_and(|expiry| expiry <= Instant::now());
        if has_expired {
            *standing = Standing::default();
        }
        has_expired
    }
}

fn transport_failure(error: ureq::Error) -> Failure {
    let text = error.to_string();
    let (reach, problem) = match error {
        ureq::Error::BodyExceedsLimit(_) => (Reach::Request, format!("answered too much ({text})")),
        _ if text.contains("invalid peer certificate") => {
            (Reach::Registry, format!("is not trusted ({text}); name its CA's PEM file in {CA}"))
        }
        _ if text.contains("received fatal alert") => (
            Reach::Registry,
            format!("refused the connection ({text}); it may want a client certificate in {CERT}"),
        ),
        _ => (Reach::Attempt, format!("cannot be reached ({text})")),
    };
    Failure::new(reach, problem)
}
