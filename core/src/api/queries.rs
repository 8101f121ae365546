//! The commands that name columns: `count`, and `records` with `columns` or a format.

use std::sync::Arc;

use serde::Deserialize;

use super::{Input, Listing, Run, Selection};
use crate::error::Error;
use crate::ops::columns::{ColumnLines, Layout};
use crate::ops::count::{CountReport, Counting};
use crate::ops::format::FormattedRecords;
use crate::options::{ColumnNames, label};
use crate::query::{Column, Fields, Path};
use crate::scan::{Executor, Filter};

/// What to count by.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct CountOptions {
    /// The columns whose values make a group, such as `value.state` or `headers.app`.
    #[serde(with = "ColumnNames")]
    pub by: Option<Vec<String>>,
}

/// Which columns to list.
#[derive(Clone, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct ColumnOptions {
    /// The columns, in this order, such as `offset`, `value.id` or `headers.app`.
    #[serde(with = "ColumnNames")]
    pub columns: Option<Vec<String>>,
}

/// Some columns of the selected records.
pub struct Columns {
    /// Their names, with each `*` filled in.
    pub names: Vec<String>,
    /// A line for each record.
    pub lines: Listing<Vec<u8>>,
}

impl<E: Executor> Input<E> {
    /// The selected records and their bytes, in all and by group.
    pub fn count(
        &self,
        filter: &Filter,
        options: CountOptions,
    ) -> Result<Run<(), CountReport>, Error> {
        let mut it = self.select(filter)?.of_one_history()?;
        let fields = it.fields("by", options.by.unwrap_or_default())?;
        it.filter.isolation =
            Some(it.filter.isolation_unless_marked(fields.has(&Column::Transaction)));
        Ok(it.run_decoding(|| {
            Counting::new(&it.log, &it.decoding, &it.filter, fields, &it.executor)
        }))
    }

    /// Some columns of the selected records.
    pub fn columns(
        &self,
        filter: &Filter,
        options: ColumnOptions,
        layout: Layout,
    ) -> Result<Columns, Error> {
        let it = self.select(filter)?;
        let names = options.columns.filter(|names| !names.is_empty());
        let fields = it
            .fields("columns", names.ok_or(Error::Misuse(format!("give {}", label("columns"))))?)?;
        let names = fields.paths.iter().map(|path| path.name.clone()).collect();
        let lines = it.run_decoding(|| {
            let job = ColumnLines::new(fields.clone(), layout);
            let steps =
                it.decoding.read_listing(&it.log, job, &it.filter, &it.executor, it.is_live);
            fields.concluding(steps, "columns")
        });
        Ok(Columns { names, lines })
    }

    /// The selected records as kcat's `-f` prints them. With `escapes`, their bytes are safe on a
    /// terminal.
    pub fn formatted(
        &self,
        filter: &Filter,
        format: &str,
        escapes: bool,
    ) -> Result<Listing<Vec<u8>>, Error> {
        let it = self.select(filter)?;
        let invalid = |problem| Error::Invalid(format!("{}: {problem}", label("format")));
        Ok(it.read(FormattedRecords::new(format, escapes, it.decoding.clone()).map_err(invalid)?))
    }
}

impl<E: Executor> Selection<E> {
    /// The columns that `option` names, each once.
    pub(super) fn fields(&self, option: &str, names: Vec<String>) -> Result<Arc<Fields>, Error> {
        let invalid = |problem| Error::Invalid(format!("{}: {problem}", label(option)));
        let mut paths: Vec<Path> = Vec::new();
        for name in names {
            let named = match name.strip_suffix('*').filter(|it| it.is_empty() || it.ends_with('.'))
            {
                Some(parent) => self.all_in(parent)?,
                None => Path::of_column(&name).map(|path| vec![path]),
            };
            for path in named.map_err(invalid)? {
                paths.extend(Some(path).filter(|new| paths.iter().all(|it| it.name != new.name)));
            }
        }
        Fields::new(paths, (&self.log, &self.decoding), Some(&self.filter)).map_err(invalid)
    }

    /// What a table has for `*` after `parent`, which takes a pass over the input.
    #[cfg(feature = "table")]
    fn all_in(&self, parent: &str) -> Result<Result<Vec<Path>, String>, Error> {
        use crate::table::{Draft, TableOptions};
        if self.is_live || self.log.is_followed() {
            return Ok(Err(
                "`*` needs an input that ends and can be read twice; name each field".into()
            ));
        }
        let options =
            TableOptions { columns: Some(vec![format!("{parent}*")]), ..Default::default() };
        let mut draft = Draft::new(&self.log, &self.decoding, &self.filter, options)?;
        while !parent.is_empty() && draft.advance(&self.executor)?.is_some() {}
        let path = |name: &str| match (name.strip_prefix(parent), parent.strip_suffix('.')) {
            (Some(field), Some(parent)) => Path::of_column(parent).map(|it| it.field(field)),
            _ => Path::of_column(name),
        };
        Ok(draft.table()?.schema().fields().iter().map(|field| path(field.name())).collect())
    }

    #[cfg(not(feature = "table"))]
    fn all_in(&self, _: &str) -> Result<Result<Vec<Path>, String>, Error> {
        Ok(Err("`*` is not supported here; name each field".into()))
    }
}
