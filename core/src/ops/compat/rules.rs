//! What a broker does with a fetch, in the order in which `KafkaApis` decides it.

use super::survey::{Facts, Spot, Trait};
use super::versions::{FETCH_WITH_WHOLE_BATCH, FETCH_WITH_ZSTD, magic_of_fetch};
use super::{Client, TopicConfig, Version};
use crate::finding::Code;

/// Why a client sticks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Obstacle {
    FetchTooNew,
    FetchRemoved,
    /// The broker has no such magic, or no zstd.
    BrokerTooOld {
        needs: &'static str,
    },
    ZstdTopic,
    ConversionDisabled,
    ZstdNotConvertible,
    Headers,
    /// The topic's format version makes the broker skip a conversion that is needed.
    RawNewerMagic,
    UnknownCodec {
        codec: &'static str,
        id: u8,
        since: &'static str,
    },
    FetchTooSmall,
    Damage,
}

/// One client talking to one broker about one topic.
#[derive(Clone, Copy, Debug)]
pub(super) struct Pairing {
    pub broker: Version,
    pub client: Client,
    pub config: TopicConfig,
    pub max_bytes: Option<u64>,
}

impl Pairing {
    /// The Fetch version that the client sends, or would like to.
    pub fn fetch(&self) -> u8 {
        match self.client {
            Client::Fetch(fetch) => fetch,
            // A broker answers ApiVersions from 0.10 on.
            Client::Release(client) if client.negotiates() && self.broker.is_at_least(&[0, 10]) => {
                self.broker.newest_fetch().clamp(client.oldest_fetch(), client.newest_fetch())
            }
            Client::Release(client) => client.newest_fetch(),
        }
    }

    /// The magic that the broker converts newer batches to, if it converts at all.
    pub fn target_magic(&self) -> Option<u8> {
        let stored = self
            .config
            .honoured_format(self.broker)
            .map_or(2, Version::magic)
            .min(self.broker.magic());
        Some(magic_of_fetch(self.fetch())).filter(|&readable| readable < stored)
    }

    /// The first thing that stops the client, and where; the place is `None` only without data.
    pub fn first_obstacle<'f>(&self, facts: &'f Facts) -> Option<(Obstacle, Option<&'f Spot>)> {
        let start = facts.first(Trait::Any);
        if let Some(obstacle) = self.refusal_of_any_fetch() {
            return Some((obstacle, start));
        }
        let obstacles = self
            .obstacles_in(facts)
            .into_iter()
            .filter_map(|(obstacle, spot)| Some((obstacle, spot?)));
        obstacles
            .min_by_key(|(_, spot)| spot.distance)
            .map(|(obstacle, spot)| (obstacle, Some(spot)))
    }

    fn refusal_of_any_fetch(&self) -> Option<Obstacle> {
        let (broker, fetch) = (self.broker, self.fetch());
        let refusals = [
            (fetch > broker.newest_fetch(), Obstacle::FetchTooNew),
            (fetch < broker.oldest_fetch(), Obstacle::FetchRemoved),
            (self.config.is_zstd && !broker.has_zstd(), Obstacle::BrokerTooOld { needs: "zstd" }),
            // 4.0 dropped this check along with down-conversion.
            (
                self.config.is_zstd && fetch < FETCH_WITH_ZSTD && !broker.is_at_least(&[4]),
                Obstacle::ZstdTopic,
            ),
            // From 3.0 on the broker no longer looks at the data first.
            (
                self.config.forbids_conversion(broker)
                    && broker.is_at_least(&[3])
                    && self.target_magic().is_some(),
                Obstacle::ConversionDisabled,
            ),
        ];
        refusals.into_iter().find(|&(applies, _)| applies).map(|(_, obstacle)| obstacle)
    }

    /// Where two are at the same batch, the one listed first is met first.
    fn obstacles_in<'f>(&self, facts: &'f Facts) -> [(Obstacle, Option<&'f Spot>); 10] {
        let (broker, fetch, converts) = (self.broker, self.fetch(), self.target_magic().is_some());
        let when = |applies: bool, spot: Option<&'f Spot>| spot.filter(|_| applies);
        let too_new = facts.first_above(magic_of_fetch(fetch));
        // Such a topic stores everything as zstd, whatever this copy of its data looks like.
        let zstd = facts.first(if self.config.is_zstd { Trait::Any } else { Trait::Zstd });
        let lacks_lz4 = matches!(self.client, Client::Release(client) if !client.has_lz4());
        let is_cut = fetch < FETCH_WITH_WHOLE_BATCH
            && self.max_bytes.is_some_and(|max_bytes| facts.size > max_bytes);
        let has_only_wrong_checksum =
            facts.damage.as_ref().is_some_and(|damage| damage.code == Code::CrcMismatch)
                && too_new.is_some();
        let newer_magic = if facts.first_above(1).is_some() { "magic 2" } else { "magic 1" };
        [
            // A broker that converts verifies no checksum, and writes new ones.
            (
                Obstacle::Damage,
                when(!(converts && has_only_wrong_checksum), facts.first(Trait::Damaged)),
            ),
            (Obstacle::BrokerTooOld { needs: newer_magic }, facts.first_above(broker.magic())),
            (Obstacle::BrokerTooOld { needs: "zstd" }, when(!broker.has_zstd(), zstd)),
            (Obstacle::FetchTooSmall, when(is_cut, facts.first(Trait::Any))),
            (
                Obstacle::ConversionDisabled,
                when(converts && self.config.forbids_conversion(broker), too_new),
            ),
            (Obstacle::ZstdNotConvertible, when(converts, zstd)),
            (
                Obstacle::Headers,
                when(converts && broker.refuses_headers(), facts.first(Trait::Headers)),
            ),
            (Obstacle::RawNewerMagic, when(!converts, too_new)),
            (
                Obstacle::UnknownCodec { codec: "zstd", id: 4, since: "2.1" },
                when(fetch < FETCH_WITH_ZSTD, zstd),
            ),
            (
                Obstacle::UnknownCodec { codec: "lz4", id: 3, since: "0.8.2" },
                when(lacks_lz4, facts.first(Trait::Lz4)),
            ),
        ]
    }
}
