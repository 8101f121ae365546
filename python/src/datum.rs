//! Python's values as the encoders see them.

use arrow_array::{Array, ArrayRef, StructArray};
use arrow_schema::{Field, FieldRef};
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{PyBool, PyBytes, PyDict, PyFloat, PyInt, PyList, PyString};
use recordscope_core::schema::{Datum, Encoding, Name, Seen, Visit};
use recordscope_core::table;

use crate::arrow::import_stream;
use crate::errors::value_error;
use crate::objects::interned;

/// An object, with its type looked up once.
pub enum Object<'py> {
    Text(Bound<'py, PyString>),
    Decimal(Bound<'py, PyString>),
    Bytes(Bound<'py, PyBytes>),
    List(Bound<'py, PyList>),
    Dict(Bound<'py, PyDict>),
    Scalar(Seen<'static>),
}

/// What `recordscope._values` has.
#[derive(FromPyObject)]
struct Helpers {
    simplified: Py<PyAny>,
    datetime: Py<PyAny>,
    #[pyo3(attribute("EPOCHS"))]
    epochs: (Py<PyAny>, Py<PyAny>),
}

impl<'py> Object<'py> {
    #[inline]
    pub fn new(object: Bound<'py, PyAny>) -> Self {
        Self::builtin(object).unwrap_or_else(|other| {
            let unreadable = |error: PyErr| Self::Scalar(Seen::Other(error.to_string().into()));
            Self::other(&other).unwrap_or_else(unreadable)
        })
    }

    #[inline]
    fn builtin(object: Bound<'py, PyAny>) -> Result<Self, Bound<'py, PyAny>> {
        macro_rules! exactly {
            ($object:ident as $kind:ty => $variant:ident) => {
                if $object.is_exact_instance_of::<$kind>() {
                    return $object
                        .cast_into_exact()
                        .map(Self::$variant)
                        .map_err(|it| it.into_inner());
                }
            };
        }
        exactly!(object as PyString => Text);
        if object.is_exact_instance_of::<PyInt>()
            && let Ok(number) = object.extract::<i64>()
        {
            return Ok(Self::Scalar(Seen::Integer(number.into())));
        }
        if let Ok(number) = object.cast_exact::<PyFloat>() {
            return Ok(Self::Scalar(Seen::Float(number.value())));
        }
        if object.is_none() {
            return Ok(Self::Scalar(Seen::Null));
        }
        exactly!(object as PyDict => Dict);
        exactly!(object as PyList => List);
        exactly!(object as PyBytes => Bytes);
        let flag = object.cast_exact::<PyBool>().map(|it| it.is_true()).ok();
        flag.map(|it| Self::Scalar(Seen::Boolean(it))).ok_or(object)
    }

    fn other(object: &Bound<'py, PyAny>) -> PyResult<Self> {
        static HELPERS: PyOnceLock<Helpers> = PyOnceLock::new();
        let py = object.py();
        let helpers =
            HELPERS.get_or_try_init(py, || py.import("recordscope._values")?.extract())?;
        // Nearly every record has a time, and a call into Python would double its cost.
        if object.get_type().is(&helpers.datetime) {
            let has_zone = !object.getattr(intern!(py, "tzinfo"))?.is_none();
            let since = object.sub(if has_zone { &helpers.epochs.1 } else { &helpers.epochs.0 })?;
            let part = |name| since.getattr(name)?.extract::<i64>().map(i128::from);
            let seconds = part(intern!(py, "days"))? * 86_400 + part(intern!(py, "seconds"))?;
            let nanos = (seconds * 1_000_000 + part(intern!(py, "microseconds"))?) * 1000;
            return Ok(Self::Scalar(Seen::Timestamp(nanos, Some(has_zone))));
        }
        let (kind, value): (Bound<'_, PyString>, Bound<'py, PyAny>) =
            helpers.simplified.bind(py).call1((object,))?.extract()?;
        Ok(Self::Scalar(match kind.to_str()? {
            "builtin" => return Self::builtin(value).map_err(|_| value_error("no plain value")),
            "decimal" => return Ok(Self::Decimal(value.cast_into()?)),
            "integer" => Seen::Integer(value.extract()?),
            "uuid" => Seen::Uuid(value.extract()?),
            "date" => Seen::Date(value.extract()?),
            "time" => Seen::Time(value.extract()?),
            "duration" => Seen::Duration(value.extract()?),
            "instant" => Seen::Timestamp(value.extract()?, Some(true)),
            "local" => Seen::Timestamp(value.extract()?, Some(false)),
            "either" => Seen::Timestamp(value.extract()?, None),
            _ => Seen::Other(value.extract::<String>()?.into()),
        }))
    }
}

impl Datum for Object<'_> {
    #[inline]
    fn seen(&self) -> Seen<'_> {
        let unpaired = |_| Seen::Other("text with half of a surrogate pair".into());
        match self {
            Self::Text(text) => text.to_str().map_or_else(unpaired, Seen::Text),
            Self::Decimal(text) => {
                text.to_str().map_or_else(unpaired, |it| Seen::Decimal(it.into()))
            }
            Self::Bytes(bytes) => Seen::Bytes(bytes.as_bytes()),
            Self::List(items) => Seen::List(items.len()),
            Self::Dict(members) => Seen::Object(members.len()),
            Self::Scalar(seen) => seen.clone(),
        }
    }

    #[inline]
    fn item(&self, index: usize) -> Option<Self> {
        let Self::List(items) = self else { return None };
        items.get_item(index).ok().map(Self::new)
    }

    #[inline]
    fn member(&self, name: &Name) -> Option<Self> {
        let Self::Dict(members) = self else { return None };
        members.get_item(interned(members.py(), name)).ok()?.map(Self::new)
    }

    fn members(&self, visit: &mut Visit<'_, Self>) -> Encoding {
        let Self::Dict(members) = self else { return Ok(()) };
        // Another thread may change it while a value is simplified.
        let pairs = Vec::from_iter(members.iter());
        pairs
            .into_iter()
            .try_for_each(|(key, value)| visit(Self::new(key).seen(), &Self::new(value)))
    }
}

/// One row of an Arrow column, which `build` encodes without making Python's values of it.
#[pyclass(frozen, module = "recordscope._native")]
pub struct Cell(FieldRef, ArrayRef, usize);

impl Cell {
    pub fn view(&self) -> table::Cell<'_> {
        table::Cell::new(&self.0, &self.1, self.2)
    }
}

/// The cells of a table's first column, or with `whole` its rows.
#[pyfunction]
pub fn cells(table: &Bound<'_, PyAny>, whole: bool) -> PyResult<Vec<Cell>> {
    let mut cells = Vec::new();
    for chunk in import_stream(table)? {
        let rows = StructArray::from(chunk.map_err(value_error)?);
        let (field, array): (FieldRef, ArrayRef) = match rows.fields().first().filter(|_| !whole) {
            Some(first) => (first.clone(), rows.column(0).clone()),
            None => {
                (Field::new("", rows.data_type().clone(), false).into(), std::sync::Arc::new(rows))
            }
        };
        cells.extend((0..array.len()).map(|row| Cell(field.clone(), array.clone(), row)));
    }
    Ok(cells)
}
