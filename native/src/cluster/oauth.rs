//! The token of an OAUTHBEARER login: from a command, or for a client's credentials.

use std::collections::BTreeMap;
use std::process::{Command, Stdio};
use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use recordscope_core::text::{escape, spelt};

use crate::client_config::Settings;
use crate::registry;

/// Connections that start together share a token.
const REUSE: Duration = Duration::from_secs(20);
const ENDPOINT: &str = "sasl.oauthbearer.token.endpoint.url";

enum Source {
    Command(String),
    Endpoint { url: String, login: String, scope: Option<String>, ca: Option<String> },
}

pub(super) struct Tokens {
    source: Source,
    /// Such as Confluent Cloud's `logicalCluster=…`.
    extensions: Vec<String>,
    last: Mutex<Option<(Instant, String)>>,
}

impl Tokens {
    pub fn new(
        settings: &Settings,
        jaas: &BTreeMap<String, String>,
        command: Option<&str>,
    ) -> Result<Self, String> {
        let setting = |own: &str, name: &str| {
            let names = [
                format!("sasl.oauthbearer.{name}"),
                format!("sasl.oauthbearer.client.credentials.{name}"),
            ];
            settings.get(&[&names[0], &names[1]]).or(jaas.get(own).map(String::as_str))
        };
        let login = setting("clientId", "client.id").zip(setting("clientSecret", "client.secret"));
        let source = match (command, settings.get(&[ENDPOINT]), login) {
            (Some(command), ..) => Source::Command(command.into()),
            (_, Some(url), Some((id, secret))) => Source::Endpoint {
                url: url.into(),
                login: base64_simd::STANDARD.encode_to_string(format!("{id}:{secret}")),
                scope: setting("scope", "scope").map(Into::into),
                ca: settings.get(&["https.ca.location"]).map(Into::into),
            },
            _ => {
                let command = spelt("{--token-command}");
                return Err(format!(
                    "OAUTHBEARER needs a token: give {command}, or set {ENDPOINT} and the client's id and secret"
                ));
            }
        };
        let listed =
            settings.get(&["sasl.oauthbearer.extensions"]).into_iter().flat_map(|it| it.split(','));
        let own = jaas.iter().filter_map(|(name, value)| {
            Some(format!("{}={value}", name.strip_prefix("extension_")?))
        });
        Ok(Self {
            source,
            extensions: listed.map(|it| it.trim().into()).chain(own).collect(),
            last: Mutex::default(),
        })
    }

    /// The client's first message. After a login has run out, its token is not used again.
    pub fn message(&self, is_renewal: bool) -> Result<String, String> {
        let mut last = self.last.lock().unwrap_or_else(PoisonError::into_inner);
        let (time, token) = match last.take().filter(|it| !is_renewal && it.0.elapsed() < REUSE) {
            Some(known) => known,
            None => (Instant::now(), self.source.token()?),
        };
        let extensions = String::from_iter(self.extensions.iter().map(|it| format!("{it}\x01")));
        Ok(format!("n,,\x01auth=Bearer {}\x01{extensions}\x01", last.insert((time, token)).1))
    }
}

impl Source {
    fn token(&self) -> Result<String, String> {
        let token = match self {
            Self::Command(command) => {
                let [shell, flag] = if cfg!(windows) { ["cmd", "/C"] } else { ["sh", "-c"] };
                let ran = Command::new(shell)
                    .args([flag, command])
                    .stdin(Stdio::null())
                    .stderr(Stdio::inherit())
                    .output();
                let ran =
                    ran.map_err(|cause| format!("the token's command cannot be run: {cause}"))?;
                if !ran.status.success() {
                    return Err(format!("the token's command has failed ({})", ran.status));
                }
                String::from_utf8_lossy(&ran.stdout).trim().to_owned()
            }
            Self::Endpoint { url, login, scope, ca } => {
                let failure = |why: String| format!("{ENDPOINT} gives no token: {why}");
                let form = [("grant_type", "client_credentials")]
                    .into_iter()
                    .chain(scope.as_deref().map(|it| ("scope", it)));
                let request =
                    registry::agent(url, ca.as_deref(), false).map_err(failure)?.post(url);
                let sent =
                    request.header("authorization", format!("Basic {login}")).send_form(form);
                let mut response = sent.map_err(|error| failure(error.to_string()))?;
                let body = response
                    .body_mut()
                    .read_to_vec()
                    .map_err(|error| failure(error.to_string()))?;
                let json: serde_json::Value = serde_json::from_slice(&body).unwrap_or_default();
                let (status, error) =
                    (response.status(), escape(json["error"].as_str().unwrap_or_default()));
                let refusal = || {
                    failure(format!(
                        "it answers {status} {error}; check the client's id and secret"
                    ))
                };
                json["access_token"].as_str().ok_or_else(refusal)?.to_owned()
            }
        };
        match !token.is_empty() && token.bytes().all(|it| it.is_ascii_graphic() && it != b'"') {
            true => Ok(token),
            false => {
                Err("what was given for a token is none; a command must print the token alone"
                    .into())
            }
        }
    }
}
