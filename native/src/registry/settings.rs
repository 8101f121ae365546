//! The environment's settings for a registry. No message repeats a value, which may be a secret.

use std::env;
use std::time::Duration;

use recordscope_core::registry::ApicurioId;
use ureq::http::{HeaderMap, HeaderValue, Uri};
use ureq::{Proxy, ProxyProtocol};

use crate::client_config::Settings;

pub(super) const USER_INFO: &str = "RECORDSCOPE_REGISTRY_USER_INFO";
pub(super) const TOKEN: &str = "RECORDSCOPE_REGISTRY_TOKEN";
pub(super) const CA: &str = "RECORDSCOPE_REGISTRY_CA";
pub(super) const CERT: &str = "RECORDSCOPE_REGISTRY_CERT";
pub(super) const KEY: &str = "RECORDSCOPE_REGISTRY_KEY";
const LOGICAL_CLUSTER: &str = "RECORDSCOPE_REGISTRY_LOGICAL_CLUSTER";
const IDENTITY_POOL: &str = "RECORDSCOPE_REGISTRY_IDENTITY_POOL";
const APICURIO_ID: &str = "RECORDSCOPE_REGISTRY_APICURIO_ID";
const TIMEOUT: &str = "RECORDSCOPE_REGISTRY_TIMEOUT";

const DEFAULT_TIMEOUT: Duration = Duration::from_secs(10);

pub(super) fn variable(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// The last two are what Confluent Cloud wants beside an OAuth token.
pub(super) fn credentials(own: &Settings) -> Result<HeaderMap, String> {
    let setting =
        |name: &str| own.get(&[&format!("schema.registry.{name}"), name]).map(String::from);
    let (mut user_info, mut token) =
        (setting("basic.auth.user.info"), setting("bearer.auth.token"));
    if user_info.is_none() && token.is_none() {
        (user_info, token) = (variable(USER_INFO), variable(TOKEN));
    }
    if user_info.is_some() && token.is_some() {
        return Err(format!("set only one of {USER_INFO} and {TOKEN}"));
    }
    let basic = |text| format!("Basic {}", base64_simd::STANDARD.encode_to_string(text));
    let trimmed = |own, name| setting(own).or(variable(name)).map(|text| text.trim().to_owned());
    let mut headers = HeaderMap::new();
    for (source, name, text) in [
        (USER_INFO, "authorization", user_info.map(basic)),
        (TOKEN, "authorization", token.map(|token| format!("Bearer {}", token.trim()))),
        (
            LOGICAL_CLUSTER,
            "target-sr-cluster",
            trimmed("bearer.auth.logical.cluster", LOGICAL_CLUSTER),
        ),
        (
            IDENTITY_POOL,
            "confluent-identity-pool-id",
            trimmed("bearer.auth.identity.pool.id", IDENTITY_POOL),
        ),
    ] {
        let Some(text) = text else { continue };
        let mut value = HeaderValue::try_from(text)
            .map_err(|_| format!("{source} holds characters that no header may have"))?;
        value.set_sensitive(true);
        headers.insert(name, value);
    }
    Ok(headers)
}

pub(super) fn timeout() -> Result<Duration, String> {
    let Some(text) = variable(TIMEOUT) else { return Ok(DEFAULT_TIMEOUT) };
    let seconds = text.parse().ok().filter(|seconds| (0.001..=3600.0).contains(seconds));
    seconds
        .map(Duration::from_secs_f64)
        .ok_or_else(|| format!("{TIMEOUT} must be a number of seconds, up to 3600"))
}

pub(super) fn apicurio_id() -> Result<Option<ApicurioId>, String> {
    match variable(APICURIO_ID).as_deref() {
        None => Ok(None),
        Some("contentId") => Ok(Some(ApicurioId::Content)),
        Some("globalId") => Ok(Some(ApicurioId::Global)),
        Some(_) => Err(format!("{APICURIO_ID} must be contentId or globalId")),
    }
}

/// ureq's own reading of these variables ignores the scheme, and so would send the credentials of
/// a plain `http` registry through a proxy that is meant for `https`.
pub(super) fn proxy(origin: &Uri) -> Result<Option<Proxy>, String> {
    let in_either_case = |name: &str| variable(&name.to_lowercase()).or_else(|| variable(name));
    let host = origin.host().unwrap_or_default().trim_matches(['[', ']']);
    let covers = |entry: &str| {
        let domain = entry.trim().trim_start_matches(['*', '.']).to_lowercase();
        let is_whole = |before: &str| before.is_empty() || before.ends_with('.');
        entry.trim() == "*"
            || !domain.is_empty() && host.strip_suffix(&domain).is_some_and(is_whole)
    };
    if in_either_case("NO_PROXY").is_some_and(|list| list.split(',').any(covers)) {
        return Ok(None);
    }
    let own = if origin.scheme_str() == Some("https") { "HTTPS_PROXY" } else { "HTTP_PROXY" };
    let named = [own, "ALL_PROXY"].into_iter().find_map(|name| Some((name, in_either_case(name)?)));
    let parse = |(name, url): (&str, String)| {
        let is_http =
            |proxy: &Proxy| matches!(proxy.protocol(), ProxyProtocol::Http | ProxyProtocol::Https);
        Proxy::new(&url).ok().filter(is_http).ok_or_else(|| {
            format!("{name} is not an http or https proxy; to go without, add {host} to NO_PROXY")
        })
    };
    named.map(parse).transpose()
}
