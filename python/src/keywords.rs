//! Keyword arguments as values that the core reads its options from.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyFloat, PyList, PyMapping, PyString, PyTuple};
use recordscope_core::options::Value;
use recordscope_core::text::{now, parse_sought_time};

use crate::errors::value_error;

/// No option is nested deeper, and a list may hold itself.
const MAX_DEPTH: usize = 4;

/// The keywords of a call. The options to parse them as depend on the command.
pub fn given(keywords: &Bound<'_, PyAny>) -> PyResult<Value> {
    value(keywords, 0)
}

fn value(object: &Bound<'_, PyAny>, depth: usize) -> PyResult<Value> {
    let inner = |item: PyResult<Bound<'_, PyAny>>| value(&item?, depth + 1);
    Ok(if object.is_none() {
        Value::Null
    } else if let Ok(text) = object.cast::<PyString>() {
        Value::Text(text.to_str()?.into())
    } else if let Ok(bytes) = object.cast::<PyBytes>() {
        Value::Bytes(bytes.as_bytes().into())
    } else if let Ok(truth) = object.cast::<PyBool>() {
        Value::Bool(truth.is_true())
    } else if let Ok(number) = object.cast::<PyFloat>() {
        Value::Float(number.value())
    } else if depth > MAX_DEPTH {
        return Err(PyTypeError::new_err("an option is nested too deeply"));
    } else if object.is_instance_of::<PyList>() || object.is_instance_of::<PyTuple>() {
        Value::List(object.try_iter()?.map(inner).collect::<PyResult<_>>()?)
    } else if let Ok(mapping) = object.cast::<PyMapping>() {
        let entries = mapping.items()?.into_iter().map(|item| {
            let (name, py) = (item.get_item(0)?, object.py());
            let named = |error: PyErr| match depth == 0 && error.is_instance_of::<PyTypeError>(py) {
                true => PyTypeError::new_err(format!("{name}: {}", error.value(py))),
                false => error,
            };
            Ok((inner(item.get_item(0))?, inner(item.get_item(1)).map_err(named)?))
        });
        Value::Map(entries.collect::<PyResult<_>>()?)
    } else if let Ok(number) = object.extract::<i128>() {
        number.try_into().map_or(Value::BigInteger(number), Value::Integer)
    } else if let Ok(truth) = object.extract() {
        Value::Bool(truth)
    } else {
        let plain =
            object.py().import("recordscope._keywords")?.call_method1("plain", (object,))?;
        plain.extract().map(Value::Time).or_else(|_| inner(Ok(plain)))?
    })
}

/// Epoch milliseconds from text such as `2h ago`.
#[pyfunction]
pub fn time(text: &str) -> PyResult<i64> {
    parse_sought_time(text, now()).map_err(value_error)
}
