//! JSON as Python's objects, just as `json.loads` gives them.
//!
//! The documents of a topic repeat their keys in a few orders, and many of their short strings. So
//! both are remembered: a key is then one comparison, and a dict is a copy and never grows.

use std::cell::RefCell;

use pyo3::IntoPyObjectExt;
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyFloat, PyList, PyString};
use recordscope_core::text::Literal;
use recordscope_core::text::json_walk::{Short, Token, Walk};

type Object<'py> = Bound<'py, PyAny>;

/// An object with other keys than these limits allow for is taken for a map.
const MAX_PATHS: usize = 4096;
const MAX_FOLLOWERS: usize = 8;
const MAX_KEYS: usize = 256;
const MAX_KEY_SIZE: usize = 64;
/// After so many maps all paths are forgotten, since the documents may have changed.
const MAX_MAPS: usize = 1 << 16;
/// A new dict has room for this many.
const FEW_KEYS: usize = 5;
const TEXT_BITS: u32 = 10;

thread_local! {
    /// Only ever tried: building an object can run a finalizer, which may decode too.
    static MEMORY: RefCell<Memory> = const { RefCell::new(Memory::new()) };
}

/// The keys of an object so far.
#[derive(Default)]
struct Path {
    /// The last of them. The empty path has none.
    key: Option<Py<PyString>>,
    /// The paths with one more key, each with how that is written.
    followers: Vec<(Literal, usize)>,
    /// The empty path of the objects in the last key's value.
    inner: Option<usize>,
    /// A dict with all these keys.
    blank: Option<Py<PyDict>>,
}

struct Memory {
    paths: Vec<Path>,
    maps: usize,
    /// Short strings by the hash of their bytes.
    texts: Vec<Option<(u128, Py<PyString>)>>,
    /// The values of the open lists and objects, each with its path.
    values: Vec<(usize, Py<PyAny>)>,
}

/// `None` if it is not JSON, is nested deeply, or has a huge integer or half a surrogate pair.
pub fn parse<'py>(py: Python<'py>, json: &[u8]) -> Option<Object<'py>> {
    MEMORY.with(|kept| match kept.try_borrow_mut() {
        Ok(mut memory) => memory.parse(py, json),
        Err(_) => Memory::new().parse(py, json),
    })
}

impl Memory {
    const fn new() -> Self {
        Self { paths: Vec::new(), maps: 0, texts: Vec::new(), values: Vec::new() }
    }

    fn parse<'py>(&mut self, py: Python<'py>, json: &[u8]) -> Option<Object<'py>> {
        if self.paths.is_empty() || self.maps > MAX_MAPS {
            (self.paths, self.maps) = (vec![Path::default()], 0);
            self.texts.resize_with(1 << TEXT_BITS, || None);
        }
        let walk = &mut Walk::of_bytes(json);
        let value = self.value(py, walk, 0);
        self.values.clear();
        self.values.shrink_to(MAX_PATHS);
        value.filter(|_| walk.peek().is_none())
    }

    #[inline(always)]
    fn value<'py>(
        &mut self,
        py: Python<'py>,
        walk: &mut Walk<'_>,
        path: usize,
    ) -> Option<Object<'py>> {
        if let Some((start, length)) = walk.plain_text() {
            return self.text(py, start, length).map(Bound::into_any);
        }
        match walk.short_number() {
            Some(Short::Integer(number)) => number.into_bound_py_any(py).ok(),
            Some(Short::Double(number)) => Some(PyFloat::new(py, number).into_any()),
            None => self.rarer_value(py, walk, path),
        }
    }

    fn rarer_value<'py>(
        &mut self,
        py: Python<'py>,
        walk: &mut Walk<'_>,
        path: usize,
    ) -> Option<Object<'py>> {
        match walk.token()? {
            Token::Null => Some(py.None().into_bound(py)),
            Token::Boolean(truth) => truth.into_bound_py_any(py).ok(),
            Token::Text(text) => text.into_bound_py_any(py).ok(),
            Token::Number(text) if let Ok(number) = text.parse::<i64>() => {
                number.into_bound_py_any(py).ok()
            }
            Token::Number(text) if text.contains(['.', 'e', 'E']) => {
                Some(PyFloat::new(py, text.parse().ok()?).into_any())
            }
            Token::Number(text) => text.parse::<i128>().ok()?.into_bound_py_any(py).ok(),
            Token::List => self.list(py, walk, path).map(Bound::into_any),
            Token::Object => self.object(py, walk, path).map(Bound::into_any),
        }
    }

    /// The first `length` bytes of `start`.
    #[inline(always)]
    fn text<'py>(
        &mut self,
        py: Python<'py>,
        start: &[u8],
        length: usize,
    ) -> Option<Bound<'py, PyString>> {
        let make = || PyString::from_bytes(py, &start[..length]).ok();
        let (Some(&bytes), ..=16) = (start.first_chunk(), length) else { return make() };
        // Plain text has no zero byte, so the bits tell the length too.
        let bits = u128::from_le_bytes(bytes) & !u128::MAX.unbounded_shl(8 * length as u32);
        let hash = (bits as u64 ^ ((bits >> 64) as u64).rotate_left(29))
            .wrapping_mul(0x9e37_79b9_7f4a_7c15);
        let place = &mut self.texts[(hash >> (u64::BITS - TEXT_BITS)) as usize];
        if let Some((_, text)) = place.as_ref().filter(|known| known.0 == bits) {
            return Some(text.bind(py).clone());
        }
        let text = make()?;
        drop(place.replace((bits, text.clone().unbind())).map(|old| old.1.into_bound(py)));
        Some(text)
    }

    #[inline(never)]
    fn list<'py>(
        &mut self,
        py: Python<'py>,
        walk: &mut Walk<'_>,
        path: usize,
    ) -> Option<Bound<'py, PyList>> {
        let first = self.values.len();
        walk.parts(b']', |walk| {
            self.value(py, walk, path).map(|item| self.values.push((path, item.unbind())))
        })?;
        PyList::new(py, self.values.drain(first..).map(|it| it.1.into_bound(py))).ok()
    }

    #[inline(never)]
    fn object<'py>(
        &mut self,
        py: Python<'py>,
        walk: &mut Walk<'_>,
        outer: usize,
    ) -> Option<Bound<'py, PyDict>> {
        let mut path = self.paths[outer].inner.unwrap_or_else(|| self.add(Path::default()));
        self.paths[outer].inner = Some(path);
        let (first, mut map) = (self.values.len(), None);
        walk.parts(b'}', |walk| {
            path = match self.follower(walk, path, map.is_some()) {
                Some(known) => known,
                None => {
                    let key = self.key(py, walk)?;
                    let learnt = map.is_none().then(|| self.learn(&key, path, first));
                    let Some(learnt) = learnt.flatten() else {
                        if map.is_none() {
                            self.maps += 1;
                            map = Some(self.fill(PyDict::new(py), first)?);
                        }
                        // All the values of a map are alike.
                        return map.as_ref()?.set_item(key, self.value(py, walk, path)?).ok();
                    };
                    learnt
                }
            };
            self.value(py, walk, path).map(|value| self.values.push((path, value.unbind())))
        })?;
        map.or_else(|| self.blank(py, path, first).and_then(|dict| self.fill(dict, first)))
    }

    /// Passes the next key, if it is known to follow.
    #[inline(always)]
    fn follower(&self, walk: &mut Walk<'_>, path: usize, is_map: bool) -> Option<usize> {
        for (written, follower) in &self.paths[path].followers {
            if !is_map && walk.skip_key(written) {
                return Some(*follower);
            }
        }
        None
    }

    fn key<'py>(&mut self, py: Python<'py>, walk: &mut Walk<'_>) -> Option<Bound<'py, PyString>> {
        match walk.plain_text() {
            Some((start, length)) => walk.skip_colon().and(self.text(py, start, length)),
            None => Some(PyString::new(py, &walk.key()?)),
        }
    }

    /// The path with one more key, unless that would pass a limit.
    fn learn(&mut self, key: &Bound<'_, PyString>, path: usize, first: usize) -> Option<usize> {
        let (name, followers) = (key.to_str().ok()?, &self.paths[path].followers);
        let is_named =
            |it: &usize| self.paths[*it].key.as_ref().is_some_and(|own| own.bind(key.py()) == name);
        if let Some(known) = followers.iter().map(|it| it.1).find(is_named) {
            return Some(known);
        }
        let has_room = followers.len() < MAX_FOLLOWERS
            && self.paths.len() < MAX_PATHS
            && self.values.len() - first < MAX_KEYS
            && name.len() <= MAX_KEY_SIZE;
        has_room.then(|| {
            let new = self.add(Path { key: Some(key.clone().unbind()), ..Path::default() });
            self.paths[path].followers.push((Literal::of_key(name), new));
            new
        })
    }

    fn add(&mut self, path: Path) -> usize {
        self.paths.push(path);
        self.paths.len() - 1
    }

    /// A dict with room for the values from `first` on, whose keys are those of `path`.
    #[inline]
    fn blank<'py>(
        &mut self,
        py: Python<'py>,
        path: usize,
        first: usize,
    ) -> Option<Bound<'py, PyDict>> {
        if self.values.len() - first <= FEW_KEYS {
            return Some(PyDict::new(py));
        }
        if self.paths[path].blank.is_none() {
            let blank = PyDict::new(py);
            for (member, _) in &self.values[first..] {
                blank.set_item(self.paths[*member].key.as_ref()?, py.None()).ok()?;
            }
            self.paths[path].blank = Some(blank.unbind());
        }
        self.paths[path].blank.as_ref()?.bind(py).copy().ok()
    }

    /// Moves the values from `first` on into `dict`.
    #[inline]
    fn fill<'py>(&mut self, dict: Bound<'py, PyDict>, first: usize) -> Option<Bound<'py, PyDict>> {
        for (path, value) in self.values.drain(first..) {
            dict.set_item(self.paths[path].key.as_ref()?, value.into_bound(dict.py())).ok()?;
        }
        Some(dict)
    }
}
