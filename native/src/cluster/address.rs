//! `kafka://HOST:PORT[,HOST:PORT][/TOPIC[/PARTITION]]`.

const SCHEME: &str = "kafka://";
const DEFAULT_PORT: u16 = 9092;
const MAX_TOPIC_LENGTH: usize = 249;

pub(super) type Host = (String, u16);

#[derive(Debug)]
pub(super) struct Address {
    /// As it was given.
    pub url: String,
    pub hosts: Vec<Host>,
    pub topic: Option<String>,
    pub partition: Option<i32>,
}

impl Address {
    pub fn after_scheme(url: &str) -> Option<&str> {
        let (scheme, rest) = url.split_at_checked(SCHEME.len())?;
        scheme.eq_ignore_ascii_case(SCHEME).then_some(rest)
    }

    /// No message repeats the URL, which may hold a password.
    pub fn parse(url: &str) -> Result<Self, String> {
        let mistake =
            |what: &str| format!("{what}; write kafka://HOST:PORT/TOPIC, and perhaps /PARTITION");
        if url.contains(['@', '?']) {
            return Err(mistake(
                "a cluster's URL takes no login and no settings, which go into a client's file",
            ));
        }
        let mut parts = Self::after_scheme(url).unwrap_or(url).trim_end_matches('/').split('/');
        let hosts = parts.next().unwrap_or_default().split(',').map(|it| host(it.trim()));
        let hosts =
            hosts.collect::<Option<_>>().ok_or_else(|| mistake("the URL has no host and port"))?;
        let topic = parts.next();
        let is_legal = |name: &str| {
            name.bytes().all(|it| it.is_ascii_alphanumeric() || b"._-".contains(&it))
                && (1..=MAX_TOPIC_LENGTH).contains(&name.len())
        };
        if !topic.is_none_or(is_legal) {
            return Err(mistake("a topic's name has only letters, digits and `._-`"));
        }
        let partition =
            parts.next().map(|it| it.parse().ok().filter(|it| *it >= 0 && parts.next().is_none()));
        let partition = partition
            .map(|it| it.ok_or_else(|| mistake("only a partition's number may follow the topic")));
        Ok(Self {
            url: url.into(),
            hosts,
            topic: topic.map(Into::into),
            partition: partition.transpose()?,
        })
    }
}

fn host(text: &str) -> Option<Host> {
    let (name, port) = match text.rsplit_once(':').filter(|it| !it.1.ends_with(']')) {
        Some((name, port)) => (name, port.parse().ok()?),
        None => (text, DEFAULT_PORT),
    };
    let name = name.trim_matches(['[', ']']);
    (!name.is_empty()).then(|| (name.into(), port))
}

/// As a URL has it.
pub(super) fn shown((name, port): &Host) -> String {
    let name = recordscope_core::text::escape(name);
    if name.contains(':') { format!("[{name}]:{port}") } else { format!("{name}:{port}") }
}
