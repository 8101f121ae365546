//! A live cluster as a log. Each partition stands where a segment would.

use std::io;
use std::sync::Arc;

use super::{Contents, Log};
use crate::cluster::Cluster;
use crate::scan::{Filter, Piece, Scope, Stream};
use crate::source::Segment;

impl Log {
    /// The records that `cluster` had when it was opened.
    pub fn from_cluster(cluster: Cluster) -> Self {
        let unreadable = || {
            Err(io::Error::other("this needs a broker's files, and a cluster gives only batches"))
        };
        let segments =
            cluster.partitions.iter().map(|it| Segment::new(it.origin(), None, unreadable));
        Self::of(segments.collect(), Contents::Cluster(Arc::new(cluster)))
    }

    /// The cluster that it is.
    pub fn cluster(&self) -> Option<&Cluster> {
        if let Contents::Cluster(cluster) = &self.contents { Some(cluster) } else { None }
    }

    pub(super) fn live_partitions(&self, filter: &Filter) -> Option<Vec<Self>> {
        let Cluster { partitions, brokers, .. } = self.cluster()?;
        let own = partitions.iter().filter(|it| filter.selects_origin(&it.origin())).map(|it| {
            let topic = Some(it.topic.clone());
            let one = Cluster { partitions: vec![it.clone()], topic, brokers: brokers.clone() };
            Self { options: self.options, ..Self::from_cluster(one) }
        });
        Some(own.collect())
    }

    pub(super) fn live_pieces(
        &self,
        filter: &Filter,
        scope: Option<Scope>,
    ) -> Option<Stream<Piece>> {
        let (cluster, options) = (self.cluster()?, self.options);
        let Some(reopen) = self.reopen.clone() else {
            return Some(cluster.pieces(filter, scope, options));
        };
        let known = cluster.clone();
        let look = move |waits| Ok(reopen(waits)?.cluster().unwrap_or(&known).clone());
        Some(Cluster::follow(look, filter, scope, options))
    }
}
