//! Reads schemas from a registry that has Confluent's REST API. It sends nothing but `GET`.

use std::sync::OnceLock;
use std::time::Duration;
use std::{env, fs, thread};

use recordscope_core::payload::{Registry, SchemaId, Wanted};
use recordscope_core::schema::Definition;
use serde_json::Value;
use ureq::Agent;
use ureq::http::{HeaderValue, Uri};
use ureq::tls::{PemItem, RootCerts, TlsConfig, parse_pem};

const USER_INFO: &str = "RECORDSCOPE_REGISTRY_USER_INFO";
const TOKEN: &str = "RECORDSCOPE_REGISTRY_TOKEN";
const CA: &str = "RECORDSCOPE_REGISTRY_CA";
const TIMEOUT: &str = "RECORDSCOPE_REGISTRY_TIMEOUT";

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);
/// Before the second and the third attempt.
const PAUSES: [Duration; 2] = [Duration::from_millis(200), Duration::from_millis(800)];
const MAX_REDIRECTS: usize = 3;
const MAX_ANSWER_SIZE: u64 = 16 << 20;
/// The latest versions of a subject that are fetched as candidates.
const MAX_VERSIONS: usize = 25;

pub(crate) struct HttpRegistry {
    agent: Agent,
    /// The scheme, host and port: the only place that is ever contacted.
    origin: String,
    base_path: String,
    authorization: Option<HeaderValue>,
    /// Once it has failed for good, it is not asked again.
    outage: OnceLock<String>,
}

enum Failure {
    /// Another attempt may do better.
    Passing(String),
    /// Every request would end like this.
    Lasting(String),
    /// About this request alone.
    Single(String),
}

pub(crate) fn is_url(place: &str) -> bool {
    let scheme = place.split_once("://").map(|(scheme, _)| scheme.to_ascii_lowercase());
    matches!(scheme.as_deref(), Some("http" | "https"))
}

impl HttpRegistry {
    /// Contacts nothing yet. Messages never repeat `url`, which may hold a password.
    pub fn new(url: &str, gets_credentials: bool) -> Result<Self, String> {
        if url.contains('@') {
            return Err(format!(
                "a registry's URL must not hold credentials; put them in {USER_INFO}"
            ));
        }
        let uri = url.parse::<Uri>().ok().filter(|uri| uri.query().is_none());
        let (origin, uri) = uri.and_then(|uri| Some((origin_of(&uri)?, uri))).ok_or(
            "a registry's URL is written like https://registry.example:8081, with no query",
        )?;
        let config = Agent::config_builder()
            .http_status_as_error(false)
            .max_redirects(0)
            .proxy(None)
            .timeout_global(Some(timeout()?))
            .tls_config(TlsConfig::builder().root_certs(roots()?).build())
            .user_agent(concat!("recordscope/", env!("CARGO_PKG_VERSION")));
        Ok(Self {
            agent: config.build().into(),
            origin,
            base_path: uri.path().trim_end_matches('/').into(),
            authorization: if gets_credentials { authorization()? } else { None },
            outage: OnceLock::new(),
        })
    }

    /// `None` if the registry has no such thing.
    fn get(&self, path: &str) -> Result<Option<Value>, String> {
        let describe = |problem| format!("the registry at {} {problem}", self.origin);
        let mut pauses = PAUSES.into_iter();
        loop {
            if let Some(outage) = self.outage.get() {
                return Err(outage.clone());
            }
            match (self.attempt(path), pauses.next()) {
                (Ok(answer), _) => return Ok(answer),
                (Err(Failure::Single(problem)), _) => return Err(describe(problem)),
                (Err(Failure::Passing(_)), Some(pause)) => thread::sleep(pause),
                (Err(Failure::Passing(problem) | Failure::Lasting(problem)), _) => {
                    let _ = self.outage.set(describe(problem));
                }
            }
        }
    }

    fn attempt(&self, path: &str) -> Result<Option<Value>, Failure> {
        let mut target = format!("{}{path}", self.base_path);
        for _ in 0..=MAX_REDIRECTS {
            let mut request = self.agent.get(format!("{}{target}", self.origin));
            request = request
                .header("Accept", "application/vnd.schemaregistry.v1+json, application/json");
            if let Some(authorization) = &self.authorization {
                request = request.header("Authorization", authorization);
            }
            let mut response = request.call().map_err(transport_failure)?;
            if response.status().is_redirection() {
                target = self.redirected(response.headers().get("Location"))?;
                continue;
            }
            let body = response.body_mut().with_config().limit(MAX_ANSWER_SIZE).read_to_vec();
            let json = serde_json::from_slice::<Value>(&body.map_err(transport_failure)?).ok();
            return judge(path, response.status().as_u16(), json);
        }
        Err(Failure::Lasting(format!("redirects more than {MAX_REDIRECTS} times")))
    }

    /// The new path, if it is on the same host.
    fn redirected(&self, location: Option<&HeaderValue>) -> Result<String, Failure> {
        let uri = location.and_then(|it| it.to_str().ok()?.parse::<Uri>().ok());
        let is_own =
            |uri: &Uri| uri.host().is_none() || origin_of(uri).as_ref() == Some(&self.origin);
        let path = uri.filter(is_own).and_then(|uri| Some(uri.path_and_query()?.to_string()));
        path.filter(|path| path.starts_with('/') && !path.starts_with("//")).ok_or_else(|| {
            Failure::Lasting(
                "redirects to another host, port or scheme; give that URL if you trust it".into(),
            )
        })
    }

    fn definition(&self, path: &str) -> Result<Option<Definition>, String> {
        let unreadable =
            |_| format!("the registry at {} answered {path} with no schema", self.origin);
        self.get(path)?.map(|json| serde_json::from_value(json).map_err(unreadable)).transpose()
    }

    fn by_id(&self, id: SchemaId) -> Result<Option<Definition>, String> {
        let path = match id {
            SchemaId::Number(number) => format!("/schemas/ids/{number}"),
            SchemaId::Guid(guid) => format!("/schemas/guids/{guid}"),
        };
        let Some(mut definition) = self.definition(&path)? else { return Ok(None) };
        // Its other names only make reports better, and older registries do not tell them.
        let first_of = |list: String| self.get(&list).ok().flatten().map(|json| json[0].clone());
        match id {
            SchemaId::Number(number) => definition.id = Some(number),
            SchemaId::Guid(guid) => {
                definition.guid = Some(guid);
                definition.id =
                    definition.id.or_else(|| first_of(format!("{path}/ids"))?["id"].as_u64());
            }
        }
        let unplaced = definition.id.filter(|_| definition.subject.is_none());
        if let Some(place) = unplaced.and_then(|id| first_of(format!("/schemas/ids/{id}/versions")))
        {
            definition.subject = place["subject"].as_str().map(Into::into);
            definition.version = place["version"].as_i64().and_then(|it| it.try_into().ok());
        }
        Ok(Some(definition))
    }

    fn by_version(&self, subject: &str, version: i64) -> Result<Option<Definition>, String> {
        let version = if version < 0 { "latest".into() } else { format!("{version}?deleted=true") };
        let found = self.definition(&format!("{}/{version}", versions_path(subject)))?;
        // Within a context, the answer spells the subject differently from the question.
        Ok(found.map(|definition| Definition { subject: Some(subject.into()), ..definition }))
    }

    fn by_subject(&self, subject: &str) -> Result<Vec<Definition>, String> {
        let list = self.get(&versions_path(subject))?.unwrap_or_default();
        let versions = list.as_array().into_iter().flatten().rev().filter_map(Value::as_i64);
        let found = versions.take(MAX_VERSIONS).map(|version| self.by_version(subject, version));
        found.filter_map(Result::transpose).collect()
    }
}

impl Registry for HttpRegistry {
    fn fetch(&self, wanted: &Wanted) -> Result<Vec<Definition>, String> {
        match wanted {
            Wanted::Id(id) => self.by_id(*id).map(Vec::from_iter),
            Wanted::Version(subject, version) => {
                self.by_version(subject, (*version).into()).map(Vec::from_iter)
            }
            Wanted::Subject(subject) => self.by_subject(subject),
        }
    }
}

/// What the server wrote is never shown, since it may echo the request and its credentials.
fn judge(path: &str, status: u16, json: Option<Value>) -> Result<Option<Value>, Failure> {
    // A registry says what it lacks, as in 40403. A plain 404 means that there is no such route,
    // which is normal only for GUIDs, since older registries have none.
    let is_absent = |code| (40400..40500).contains(&code) || path.starts_with("/schemas/guids/");
    match (status, json) {
        (200, Some(json)) => Ok(Some(json)),
        (404, Some(json)) if json["error_code"].as_i64().is_some_and(is_absent) => Ok(None),
        (200 | 404, _) => Err(Failure::Single(format!(
            "answered {status}, but not as a schema registry does; check the URL"
        ))),
        (401, _) => Err(Failure::Lasting(format!(
            "answered 401, unauthorized; set {USER_INFO} to USER:PASSWORD, or {TOKEN}"
        ))),
        (403, _) => Err(Failure::Single("answered 403: the credentials may not read that".into())),
        (408 | 429 | 500.., _) => Err(Failure::Passing(format!("answered {status}"))),
        _ => Err(Failure::Single(format!("answered {status}"))),
    }
}

fn transport_failure(error: ureq::Error) -> Failure {
    match error.to_string() {
        text if text.contains("certificate") => {
            Failure::Lasting(format!("is not trusted ({text}); name its CA's PEM file in {CA}"))
        }
        text if matches!(error, ureq::Error::BodyExceedsLimit(_)) => {
            Failure::Single(format!("answered too much ({text})"))
        }
        text => Failure::Passing(format!("cannot be reached ({text})")),
    }
}

fn versions_path(subject: &str) -> String {
    let escaped = percent_encoding::utf8_percent_encode(subject, UNSAFE_IN_PATH);
    format!("/subjects/{escaped}/versions")
}

const UNSAFE_IN_PATH: &percent_encoding::AsciiSet =
    &percent_encoding::NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

fn origin_of(uri: &Uri) -> Option<String> {
    let scheme = uri.scheme_str()?.to_ascii_lowercase();
    let usual_port = if scheme == "https" { 443 } else { 80 };
    let port = uri.port_u16().filter(|&port| port != usual_port).map(|port| format!(":{port}"));
    let host = uri.host().filter(|host| !host.is_empty())?.to_ascii_lowercase();
    Some(format!("{scheme}://{host}{}", port.unwrap_or_default()))
}

fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn authorization() -> Result<Option<HeaderValue>, String> {
    let text = match (variable(USER_INFO), variable(TOKEN)) {
        (Some(_), Some(_)) => return Err(format!("set only one of {USER_INFO} and {TOKEN}")),
        (Some(user_info), None) => {
            format!("Basic {}", base64_simd::STANDARD.encode_to_string(user_info))
        }
        (None, Some(token)) => format!("Bearer {}", token.trim()),
        (None, None) => return Ok(None),
    };
    let mut value = HeaderValue::try_from(text)
        .map_err(|_| format!("{TOKEN} holds characters that no token has"))?;
    value.set_sensitive(true);
    Ok(Some(value))
}

fn timeout() -> Result<Duration, String> {
    let Some(text) = variable(TIMEOUT) else { return Ok(DEFAULT_TIMEOUT) };
    let seconds = text.parse().ok().filter(|seconds| (0.001..=3600.0).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| format!("{TIMEOUT} must be a number of seconds, up to 3600"))
}

fn roots() -> Result<RootCerts, String> {
    let Some(path) = variable(CA) else { return Ok(RootCerts::WebPki) };
    let pem = fs::read(&path)
        .map_err(|error| format!("cannot read {path}, which {CA} names: {error}"))?;
    let as_certificate =
        |item| if let Ok(PemItem::Certificate(it)) = item { Some(it) } else { None };
    let certificates: Vec<_> = parse_pem(&pem).filter_map(as_certificate).collect();
    if certificates.is_empty() {
        return Err(format!("{path}, which {CA} names, holds no PEM certificate"));
    }
    Ok(certificates.into())
}
