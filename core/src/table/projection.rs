//! Which columns a table shows, and the rows of a scan joined into chunks of a useful size.

use std::io;
use std::mem::{replace, take};
use std::sync::Arc;

use arrow_array::{RecordBatch, RecordBatchOptions};
use arrow_schema::{ArrowError, Fields, Schema, SchemaRef};

use super::arrays::{Arrays, NullArrays};
use super::columns::{Columns, Sizes};
use super::tree::{ROOT, Tree};
use crate::error::Error;
use crate::scan::{Step, Stream};
use crate::source::{Origin, ReadError};

/// A chunk ends once it has this many rows, or takes this many bytes.
const CHUNK_ROWS: usize = 1 << 16;
const CHUNK_WEIGHT: usize = 32 << 20;
/// This much of the first chunk tells the sizes of its buffers, which spares copies as they grow.
const TELLING_SHARE: f64 = 0.1;

#[derive(Debug)]
pub(super) struct Projection {
    pub tree: Tree,
    pub schema: SchemaRef,
    /// The node of each column of `schema`.
    pub shown: Vec<usize>,
}

impl Projection {
    /// `columns` are paths such as `offset`, `value.id` or `value.*`; by default all of `fields`.
    pub fn new(
        fields: &Fields,
        is_strict: bool,
        columns: Option<&[String]>,
    ) -> Result<Self, Error> {
        let tree = Tree::new(fields, is_strict)?;
        let (mut shown, mut all) = (Vec::new(), vec![ROOT]);
        tree.selectable(ROOT, &mut all);
        for path in columns.unwrap_or(&["*".to_owned()]) {
            for node in select(&tree, &all, path)? {
                if !shown.contains(&node) {
                    shown.push(node);
                }
            }
        }
        let named = shown.iter().map(|&node| &tree.nodes[node]);
        let fields = named.map(|node| (*node.field).clone().with_name(&node.path));
        Ok(Self { schema: Arc::new(Schema::new(Vec::from_iter(fields))), tree, shown })
    }

    pub fn finish(
        &self,
        columns: Columns,
        nulls: &mut NullArrays,
    ) -> Result<RecordBatch, ArrowError> {
        let (rows, mut arrays) = (columns.rows, Arrays::new(&self.tree, columns, nulls));
        let arrays = self.shown.iter().map(|&node| arrays.get(node, rows));
        let options = RecordBatchOptions::new().with_row_count(Some(rows));
        RecordBatch::try_new_with_options(
            self.schema.clone(),
            arrays.collect::<Result<_, _>>()?,
            &options,
        )
    }
}

/// `all` are the root and the nodes that can be selected.
fn select(tree: &Tree, all: &[usize], path: &str) -> Result<Vec<usize>, Error> {
    let find = |path: &str| all[1..].iter().copied().find(|&node| tree.nodes[node].path == path);
    if let Some(node) = find(path) {
        return Ok(vec![node]);
    }
    if let Some(parent) =
        if path == "*" { Some(ROOT) } else { path.strip_suffix(".*").and_then(find) }
    {
        let fields = tree.nodes[parent].children.iter().filter(|node| all.contains(node));
        let fields = Vec::from_iter(fields.copied());
        return Ok(if fields.is_empty() { vec![parent] } else { fields });
    }
    let nearest = path.rmatch_indices('.').find_map(|(at, _)| find(&path[..at])).unwrap_or(ROOT);
    let fields = tree.nodes[nearest].children.iter().filter(|node| all.contains(node));
    let names = Vec::from_iter(fields.map(|&node| tree.nodes[node].path.as_str()));
    Err(Error::Invalid(match names[..] {
        [] => format!("there is no column `{path}`: `{}` has no fields", tree.nodes[nearest].path),
        _ => format!("there is no column `{path}`; there are {}", names.join(", ")),
    }))
}

/// The rows of one step.
#[derive(Debug, Default)]
pub struct Rows {
    pub(super) columns: Option<Columns>,
    pub(super) faults: u64,
    pub(super) is_surprising: bool,
}

/// What a step of [`Table::read`](super::Table::read) gives.
#[derive(Debug, Default)]
#[non_exhaustive]
pub struct Chunk {
    /// Rows of this step and those before it. Most steps have none.
    pub rows: Option<RecordBatch>,
    /// The records of this step that have an `error`.
    pub faults: u64,
    /// Whether this step had a payload that would have changed the schema, had it been known.
    pub is_surprising: bool,
}

/// Steps are small so that they stay in a core's cache, and Arrow's users want large arrays.
pub(super) struct Joiner {
    projection: Arc<Projection>,
    steps: Stream<Step<Rows>>,
    joined: Option<Columns>,
    sizes: Sizes,
    has_reserved: bool,
    nulls: NullArrays,
    last: Option<(Arc<Origin>, u64)>,
}

impl Joiner {
    pub fn new(projection: Arc<Projection>, steps: Stream<Step<Rows>>) -> Self {
        let (sizes, nulls) = Default::default();
        Self { projection, steps, joined: None, sizes, has_reserved: false, nulls, last: None }
    }

    fn join(&mut self, mut step: Step<Rows>) -> Result<Step<Chunk>, ReadError> {
        let Rows { columns, faults, is_surprising } = take(&mut step.output);
        self.last = Some((step.origin.clone(), step.progress));
        let (tree, mut rows) = (&self.projection.tree, None);
        if let Some(columns) = columns {
            let joined = self.joined.get_or_insert_with(|| Columns::new(tree, &self.sizes));
            joined.append(tree, &columns);
            let weight = joined.weight(tree, ROOT, joined.rows);
            let share =
                (joined.rows as f64 / CHUNK_ROWS as f64).max(weight as f64 / CHUNK_WEIGHT as f64);
            if share >= 1.0 {
                joined.measure(&mut self.sizes);
                rows = self.flush()?;
            } else if share >= TELLING_SHARE && !replace(&mut self.has_reserved, true) {
                joined.reserve(share);
            }
        }
        Ok(step.map(|_| Chunk { rows, faults, is_surprising }))
    }

    fn flush(&mut self) -> Result<Option<RecordBatch>, ReadError> {
        let rows =
            self.joined.take().map(|columns| self.projection.finish(columns, &mut self.nulls));
        let cause = |error| io::Error::new(io::ErrorKind::InvalidInput, error);
        rows.transpose().map_err(|error| ReadError { file: None, cause: cause(error) })
    }
}

impl Iterator for Joiner {
    type Item = Result<Step<Chunk>, ReadError>;

    fn next(&mut self) -> Option<Self::Item> {
        if let Some(step) = self.steps.next() {
            return Some(step.inspect_err(|_| self.last = None).and_then(|step| self.join(step)));
        }
        self.steps = Box::new(std::iter::empty());
        let (origin, progress) = self.last.take()?;
        let step = |rows| Step::new(Chunk { rows, ..Chunk::default() }, None, origin, progress);
        Some(self.flush().map(step))
    }
}
