//! Kafka's calls up to 4.4. `apis.tsv` has one a line, in the order of their keys.

use std::sync::LazyLock;

use crate::message_spec::{self, MessageSpec, Versions};

static APIS: LazyLock<Vec<Api>> =
    LazyLock::new(|| include_str!("apis.tsv").lines().filter_map(Api::parse).collect());

/// The two headers, then each call's request and response.
pub(super) static SPECS: LazyLock<Vec<MessageSpec>> = LazyLock::new(|| {
    message_spec::parse(concat!(include_str!("data.spec"), include_str!("groups.spec")))
});

/// Which way a message goes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Direction {
    Request,
    Response,
}

impl Direction {
    pub fn name(self) -> &'static str {
        match self {
            Self::Request => "request",
            Self::Response => "response",
        }
    }
}

/// One call.
#[derive(Debug)]
pub(crate) struct Api {
    pub key: i16,
    pub name: &'static str,
    /// All that any release has had.
    pub versions: Versions,
    /// Those that Kafka 4.0 offers. Empty for a call that it removed or did not have yet.
    pub versions_4_0: Versions,
    flexible_from: Option<i16>,
    specs: Option<&'static [MessageSpec; 2]>,
}

impl Api {
    pub const PRODUCE: i16 = 0;
    pub const FETCH: i16 = 1;
    pub const METADATA: i16 = 3;
    pub const CONTROLLED_SHUTDOWN: i16 = 7;
    pub const SASL_HANDSHAKE: i16 = 17;
    pub const API_VERSIONS: i16 = 18;
    pub const END_TXN: i16 = 26;
    pub const SHARE_FETCH: i16 = 78;

    fn parse(line: &'static str) -> Option<Self> {
        let mut columns = line.split('\t');
        let key = columns.next()?.parse().ok()?;
        Some(Self {
            key,
            name: columns.next()?,
            versions: Versions::parse(columns.next()?)?,
            flexible_from: columns.next()?.parse().ok(),
            versions_4_0: match columns.next()? {
                "removed" => Versions::NONE,
                "later" => Versions { first: 0, last: -1 },
                versions => Versions::parse(versions)?,
            },
            specs: SPECS.as_chunks().0.iter().find(|[request, _]| request.id == key),
        })
    }

    pub fn all() -> &'static [Self] {
        &APIS
    }

    pub fn from_key(key: i16) -> Option<&'static Self> {
        APIS.get(usize::try_from(key).ok()?)
    }

    /// Takes `ListOffsets`, `list-offsets` and `LIST_OFFSETS` alike.
    pub fn from_name(name: &str) -> Option<&'static Self> {
        let name = name.replace(['-', '_'], "");
        APIS.iter().find(|api| api.name.eq_ignore_ascii_case(&name))
    }

    /// False only for what 4.0 removed: a client with a newer version also has an older one.
    pub fn accepted_by_4_0(&self, version: i16) -> bool {
        version >= self.versions_4_0.first
    }

    /// Whether its bodies can hold a password, a token, or a setting or a record that has one.
    pub fn may_hold_secret(&self) -> bool {
        let words = ["SaslAuthenticate", "DelegationToken", "AlterUserScram", "Configs"];
        words.iter().any(|word| self.name.contains(word))
            || matches!(self.name, "Envelope" | "FetchSnapshot")
    }

    pub fn is_flexible(&self, version: i16) -> bool {
        self.flexible_from.is_some_and(|first| version >= first)
    }

    /// `None` for a call that is known only by name.
    pub fn spec(&self, direction: Direction) -> Option<&'static MessageSpec> {
        Some(&self.specs?[direction as usize])
    }

    pub fn header_version(&self, direction: Direction, version: i16) -> i16 {
        match direction {
            Direction::Request if self.key == Self::CONTROLLED_SHUTDOWN && version == 0 => 0,
            Direction::Request => 1 + i16::from(self.is_flexible(version)),
            // A client must be able to read this answer before it knows the broker's versions.
            Direction::Response if self.key == Self::API_VERSIONS => 0,
            Direction::Response => i16::from(self.is_flexible(version)),
        }
    }

    /// Where a body ends whose fields end at `end`. An older librdkafka puts an empty list into
    /// ApiVersions 0, which has no field, and brokers ignore it.
    pub fn body_end(
        &self,
        direction: Direction,
        version: i16,
        message: &[u8],
        end: usize,
    ) -> usize {
        let is_padded =
            (self.key, direction, version) == (Self::API_VERSIONS, Direction::Request, 0);
        if is_padded && message.get(end..) == Some(&[0; 4]) { message.len() } else { end }
    }

    /// The version in which a body is written. A broker that is asked for a version of ApiVersions
    /// that it lacks says UNSUPPORTED_VERSION in version 0.
    pub fn body_version(&self, direction: Direction, version: i16, body: &[u8]) -> i16 {
        let is_answer = self.key == Self::API_VERSIONS && direction == Direction::Response;
        if is_answer && body.starts_with(&[0, 35]) { 0 } else { version }
    }
}
