//! Where a registry is. No request goes to another scheme, host or port.

use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, utf8_percent_encode};

const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'.').remove(b'_');

/// Which of its two numberings Apicurio's serializers put before the data.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ApicurioId {
    /// `contentId`, which its Confluent-compatible API takes.
    Content,
    /// `globalId`, which only its own API takes.
    Global,
}

/// A registry's URL, which holds no credentials.
#[derive(Clone, Debug)]
pub struct Address {
    origin: String,
    /// The path of Confluent's API.
    pub(super) confluent: String,
    /// The path of Apicurio's own, if the URL shows that it is Apicurio.
    pub(super) apicurio: Option<String>,
    /// By default, as its serializers have it: a global id in 8 bytes, and a content id in 4.
    pub apicurio_id: Option<ApicurioId>,
}

impl Address {
    /// An error never repeats `url`, which may hold a password.
    pub fn parse(url: &str) -> Result<Self, String> {
        if url.contains('@') {
            return Err("a registry's URL must not hold credentials".into());
        }
        let (origin, path) = split(url).filter(|_| !url.contains(['?', '#'])).ok_or(
            "a registry's URL is written like https://registry.example:8081, with no query",
        )?;
        let path = path.trim_end_matches('/');
        let before = |api| Some(path.split_once(api)?.0);
        let (compatible, own) = (before("/apis/ccompat/"), before("/apis/registry/"));
        Ok(Self {
            origin,
            confluent: own.map_or(path.into(), |root| format!("{root}/apis/ccompat/v7")),
            // Apicurio 3 still serves the API of Apicurio 2.
            apicurio: compatible.or(own).map(|root| format!("{root}/apis/registry/v2")),
            apicurio_id: None,
        })
    }

    /// The scheme, host and port.
    pub fn origin(&self) -> &str {
        &self.origin
    }

    /// The path that a redirect leads to, if that is at the same origin.
    pub(super) fn own_path<'a>(&self, location: &'a str) -> Option<&'a str> {
        let own = split(location).filter(|(origin, _)| *origin == self.origin);
        Some(own.map_or(location, |(_, path)| path))
            .filter(|path| path.starts_with('/') && !path.starts_with("//") && is_plain(path))
    }
}

/// The origin, spelled in one way, and the rest.
fn split(url: &str) -> Option<(String, &str)> {
    let (scheme, rest) = url.split_once("://").filter(|_| is_plain(url))?;
    let (authority, path) = rest.split_at(rest.find('/').unwrap_or(rest.len()));
    let (scheme, authority) = (scheme.to_ascii_lowercase(), authority.to_ascii_lowercase());
    let usual_port = match scheme.as_str() {
        "http" => ":80",
        "https" => ":443",
        _ => return None,
    };
    let authority = authority.strip_suffix(usual_port).unwrap_or(&authority);
    let has_host = !authority.is_empty() && !authority.starts_with(':');
    has_host.then(|| (format!("{scheme}://{authority}"), path))
}

/// Browsers read a backslash as a slash.
fn is_plain(url: &str) -> bool {
    url.bytes().all(|byte| byte.is_ascii_graphic() && byte != b'\\')
}

/// A name as one part of a path, or as a value in a query.
pub(super) fn escape(name: &str) -> String {
    utf8_percent_encode(name, RESERVED).to_string()
}
