//! The commands that compare records with each other: `audit`, and `diff` by content.

use serde::Deserialize;

use super::{Input, Place, Run};
use crate::error::Error;
use crate::ops::audit::{Audit, AuditReport};
use crate::ops::content_diff::{ContentDiff, ContentDiffReport};
use crate::options::{ColumnNames, label};
use crate::scan::{Executor, Filter, Isolation};

/// What an audit goes by, beyond keys and timestamps.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct AuditOptions {
    /// The columns that name one event, such as `value.order_id`. A second record with the same is a duplicate.
    #[serde(with = "ColumnNames")]
    pub identity: Option<Vec<String>>,
    /// The column that should not go back within a key, such as `value.version`; by default the timestamp.
    pub order_by: Option<String>,
}

/// Which topic the copy is.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct ContentDiffOptions {
    /// The copy's topic, if it has another name than `topic`.
    pub copy_topic: Option<String>,
}

impl<E: Executor> Input<E> {
    /// What is wrong with the selected records: duplicates, order, keys, retention and cost.
    pub fn audit(
        &self,
        filter: &Filter,
        options: AuditOptions,
    ) -> Result<Run<(), AuditReport>, Error> {
        let it = self.select(filter)?.of_one_history()?;
        let identity = it.fields("identity", options.identity.unwrap_or_default())?;
        let order = it.fields("order_by", Vec::from_iter(options.order_by))?;
        if order.paths.len() > 1 {
            return Err(Error::Invalid(format!("{}: name one column", label("order_by"))));
        }
        Ok(it.run_decoding(|| {
            Audit::new((&it.log, &it.decoding), &it.filter, [identity, order], &it.executor)
        }))
    }

    /// Which of this topic's records `copy` lacks, has too often or has in another order.
    pub fn diff_content(
        &self,
        copy: &Self,
        place: Place,
        options: ContentDiffOptions,
    ) -> Result<Run<(), ContentDiffReport>, Error> {
        let filter = Filter { isolation: Some(Isolation::ReadUncommitted), ..place.into() };
        let topic = options.copy_topic.map_or(filter.topic.clone(), |it| Some(it).into());
        self.records_log().and(copy.records_log())?;
        let source = self.select_as(&filter, true)?.of_one_history()?;
        let copy = copy.select_as(&Filter { topic, ..filter }, true)?.of_one_history()?;
        let sides = [&source, &copy];
        let calls = sides.map(|it| it.decoding.begin());
        let task =
            ContentDiff::new(sides.map(|it| (&it.log, &it.decoding, &it.filter)), &source.executor);
        let total = sides.iter().map(|it| it.log.size(&it.filter)).sum();
        Ok(calls.into_iter().fold(Run::new(task, total), Run::within))
    }
}
