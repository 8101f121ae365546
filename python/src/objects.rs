//! Builds Python objects as a plan decodes, with no JSON or tree of values on the way.

use std::cell::Cell;
use std::ops::Range;
use std::sync::Arc;

use jiff::SignedDuration;
use jiff::civil::DateTime;
use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::{IntoPyDict, PyBytes, PyDict, PyList, PyString, PyTzInfo};
use recordscope_core::schema::{Name, RecordType, Sink, Value};

use crate::documents;

type Object<'py> = Bound<'py, PyAny>;

/// Days from 1970 to the years 1 and 10000, the limits of `datetime`.
const DAYS: Range<i64> = -719_162..2_932_897;

thread_local! {
    static SPARE_TEXT: Cell<Vec<u8>> = const { Cell::new(Vec::new()) };
}

enum Open<'py> {
    /// With the key that the next value belongs to.
    Dict(Bound<'py, PyDict>, Key<'py>, Option<Arc<Template>>),
    List(Bound<'py, PyList>),
}

enum Key<'py> {
    NoneYet,
    /// Its place in the [`Template`].
    Field(usize),
    Text(Bound<'py, PyString>),
}

/// What all the dicts of one record type share.
struct Template {
    keys: Vec<Py<PyString>>,
    /// A dict with those keys, if every value has them all. Copying one beats growing one.
    blank: Option<Py<PyDict>>,
}

impl Template {
    fn new(py: Python<'_>, record: &RecordType) -> Self {
        let keys = Vec::from_iter(record.fields.iter().map(|name| interned(py, name).unbind()));
        let blank = || keys.iter().map(|key| (key, py.None())).into_py_dict(py).ok();
        Self { blank: record.is_dense.then(blank).flatten().map(Bound::unbind), keys }
    }
}

/// A sink for one value.
pub struct Objects<'py> {
    py: Python<'py>,
    /// Python's own types, rather than what JSON would give.
    is_native: bool,
    innermost: Option<Open<'py>>,
    /// The rest are apart, so that a flat record allocates no stack.
    outer: Vec<Open<'py>>,
    whole: Option<Object<'py>>,
    error: Option<PyErr>,
}

impl<'py> Objects<'py> {
    pub fn new(py: Python<'py>, is_native: bool) -> Self {
        Self { py, is_native, innermost: None, outer: Vec::new(), whole: None, error: None }
    }

    /// The value, or the first exception that building it raised.
    pub fn finish(self) -> PyResult<Object<'py>> {
        self.error.map_or_else(|| self.whole.into_bound_py_any(self.py), Err)
    }

    #[inline(always)]
    fn add(&mut self, object: PyResult<Object<'py>>) {
        let result = object.and_then(|object| match &mut self.innermost {
            Some(Open::Dict(dict, Key::Text(key), _)) => dict.set_item(&*key, object),
            Some(Open::Dict(dict, Key::Field(index), template)) => {
                template.as_ref().map_or(Ok(()), |it| dict.set_item(&it.keys[*index], object))
            }
            Some(Open::Dict(_, Key::NoneYet, _)) => Ok(()),
            Some(Open::List(list)) => list.append(object),
            None => {
                self.whole = Some(object);
                Ok(())
            }
        });
        if let Err(error) = result {
            self.error.get_or_insert(error);
        }
    }

    #[inline]
    fn open(&mut self, container: Open<'py>) {
        self.outer.extend(self.innermost.replace(container));
    }

    #[inline]
    fn close(&mut self) {
        match std::mem::replace(&mut self.innermost, self.outer.pop()) {
            Some(Open::Dict(dict, ..)) => self.add(Ok(dict.into_any())),
            Some(Open::List(list)) => self.add(Ok(list.into_any())),
            None => {}
        }
    }

    #[inline(always)]
    fn set_key(&mut self, next: Key<'py>) {
        if let Some(Open::Dict(_, key, _)) = &mut self.innermost {
            *key = next;
        }
    }

    /// The values that JSON has no type for.
    #[inline(never)]
    fn typed(&self, value: Value<'_>) -> PyResult<Object<'py>> {
        let py = self.py;
        match value {
            Value::Json(text) => return parse_json(py, text),
            _ if !self.is_native => {}
            Value::Int64(number) => return number.into_bound_py_any(py),
            Value::Uint64(number) => return number.into_bound_py_any(py),
            Value::Float(number) => return number.into_bound_py_any(py),
            Value::Double(number) => return number.into_bound_py_any(py),
            Value::Bytes(bytes) => return bytes.into_bound_py_any(py),
            Value::Timestamp { seconds, nanos, is_utc, .. }
                if let Some(state) = datetime_state(seconds, nanos) =>
            {
                let zone = is_utc.then(|| PyTzInfo::utc(py)).transpose()?;
                return maker(py, Maker::Timestamp)?.call1((PyBytes::new(py, &state), zone));
            }
            Value::Duration { seconds, nanos } if nanos % 1000 == 0 => {
                return maker(py, Maker::Duration)?.call1((0, seconds, nanos / 1000));
            }
            _ => {}
        }
        let mut json = SPARE_TEXT.take();
        let object = self.by_way_of_text(value, &mut json);
        // Bytes can be of any size.
        json.clear();
        json.shrink_to(1024);
        SPARE_TEXT.set(json);
        object
    }

    fn by_way_of_text(&self, value: Value<'_>, json: &mut Vec<u8>) -> PyResult<Object<'py>> {
        let (py, reading) = (self.py, self.is_native.then(|| native_reading(value)).flatten());
        reading.map_or(value, |(_, value)| value).write_json(json);
        // None of these has anything to escape.
        let [b'"', text @ .., b'"'] = &json[..] else {
            return String::from_utf8_lossy(json).parse::<f64>()?.into_bound_py_any(py);
        };
        let text = PyString::from_bytes(py, text)?;
        match reading {
            Some((kind, _)) => maker(py, kind)?.call1((text,)),
            None => Ok(text.into_any()),
        }
    }
}

impl Sink for Objects<'_> {
    #[inline(always)]
    fn allows_trials(&self) -> bool {
        true
    }

    fn roll_back(&mut self) {
        *self = Self::new(self.py, self.is_native);
    }

    #[inline(always)]
    fn value(&mut self, value: Value<'_>, _: Range<usize>) {
        let py = self.py;
        let object = match value {
            Value::Null => Ok(py.None().into_bound(py)),
            Value::Boolean(flag) => flag.into_bound_py_any(py),
            Value::Integer(number) => number.into_bound_py_any(py),
            Value::Double(number) if number.is_finite() => number.into_bound_py_any(py),
            Value::Text(text) => text.into_bound_py_any(py),
            Value::Symbol(name) => Ok(interned(py, name).into_any()),
            _ => self.typed(value),
        };
        self.add(object);
    }

    #[inline(always)]
    fn text(&mut self, bytes: &[u8], _: Range<usize>) -> bool {
        PyString::from_bytes(self.py, bytes).map(|text| self.add(Ok(text.into_any()))).is_ok()
    }

    fn document(&mut self, bytes: &[u8]) -> bool {
        matches!(bytes, [b'{' | b'[', ..])
            && documents::parse(self.py, bytes).map(|it| self.add(Ok(it))).is_some()
    }

    #[inline]
    fn begin_record(&mut self, record: &RecordType) {
        let (py, make) = (self.py, || Arc::new(Template::new(self.py, record)));
        let template = record.name.cached(make).map_or_else(make, Arc::clone);
        let dict = template.blank.as_ref().and_then(|blank| blank.bind(py).copy().ok());
        let dict = dict.unwrap_or_else(|| PyDict::new(py));
        self.open(Open::Dict(dict, Key::NoneYet, Some(template)));
    }

    #[inline(always)]
    fn field(&mut self, index: usize, _: &Name) {
        self.set_key(Key::Field(index));
    }

    fn end_record(&mut self) {
        self.close();
    }

    fn begin_list(&mut self) {
        self.open(Open::List(PyList::empty(self.py)));
    }

    fn end_list(&mut self) {
        self.close();
    }

    fn begin_map(&mut self) {
        self.open(Open::Dict(PyDict::new(self.py), Key::NoneYet, None));
    }

    fn key(&mut self, key: &str, _: Range<usize>) {
        self.set_key(Key::Text(PyString::new(self.py, key)));
    }

    fn end_map(&mut self) {
        self.close();
    }
}

#[inline]
pub fn interned<'py>(py: Python<'py>, name: &Name) -> Bound<'py, PyString> {
    let make = || PyString::intern(py, name.as_str());
    name.cached(|| make().unbind()).map_or_else(make, |text| text.bind(py).clone())
}

fn parse_json<'py>(py: Python<'py>, text: &str) -> PyResult<Object<'py>> {
    documents::parse(py, text.as_bytes()).map_or_else(|| maker(py, Maker::Json)?.call1((text,)), Ok)
}

/// The functions of the standard library that make a value.
#[derive(Clone, Copy)]
enum Maker {
    Json,
    Decimal,
    Uuid,
    Date,
    Time,
    Timestamp,
    Duration,
}

fn maker(py: Python<'_>, kind: Maker) -> PyResult<&Object<'_>> {
    const PATHS: [(&str, &str); 7] = [
        ("json", "loads"),
        ("decimal", "Decimal"),
        ("uuid", "UUID"),
        ("datetime", "date.fromisoformat"),
        ("datetime", "time.fromisoformat"),
        ("datetime", "datetime"),
        ("datetime", "timedelta"),
    ];
    static FOUND: [PyOnceLock<Py<PyAny>>; 7] = [const { PyOnceLock::new() }; 7];
    let found = FOUND[kind as usize].get_or_try_init(py, || {
        let (module, path) = PATHS[kind as usize];
        let module = py.import(module)?.into_any();
        path.split('.').try_fold(module, |owner, name| owner.getattr(name)).map(Bound::unbind)
    });
    Ok(found?.bind(py))
}

/// What reads the text of a value, and the value in a form that it reads. `None` if Python's type
/// cannot hold it exactly.
fn native_reading(value: Value<'_>) -> Option<(Maker, Value<'_>)> {
    Some(match value {
        Value::Decimal { .. } => (Maker::Decimal, value),
        Value::Uuid(_) => (Maker::Uuid, value),
        Value::Date(days) if DAYS.contains(&days.into()) => (Maker::Date, value),
        Value::Time { nanos, digits } if nanos % 1000 == 0 => {
            (Maker::Time, Value::Time { nanos, digits: digits.min(6) })
        }
        _ => return None,
    })
}

/// The bytes that a `datetime` is pickled as, which its constructor takes faster than numbers or
/// text. `None` if it cannot hold the time exactly.
fn datetime_state(seconds: i64, nanos: u32) -> Option<[u8; 10]> {
    (nanos.is_multiple_of(1000) && DAYS.contains(&seconds.div_euclid(86_400))).then_some(())?;
    let epoch = const { DateTime::constant(1970, 1, 1, 0, 0, 0, 0) };
    let time = epoch.checked_add(SignedDuration::from_secs(seconds)).ok()?;
    let [month, day, hour, minute, second] =
        [time.month(), time.day(), time.hour(), time.minute(), time.second()].map(|it| it as u8);
    let ([y0, y1], [_, u0, u1, u2]) = (time.year().to_be_bytes(), (nanos / 1000).to_be_bytes());
    Some([y0, y1, month, day, hour, minute, second, u0, u1, u2])
}
