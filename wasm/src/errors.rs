//! The core's errors as JavaScript's.

use std::cell::OnceCell;
use std::fmt::Display;

use js_sys::Function;
use recordscope_core::api::Error;
use recordscope_core::finding::Code;
use recordscope_core::text::Spelling;
use wasm_bindgen::prelude::*;

use crate::to_json;

/// What JavaScript catches.
pub struct Thrown(JsValue);

pub type JsResult<T> = Result<T, Thrown>;

thread_local! {
    static MAKE_DATA_ERROR: OnceCell<Function> = const { OnceCell::new() };
}

/// `make_data_error` is given the JSON of a finding, and whether that is a refusal.
#[wasm_bindgen]
pub fn set_up(make_data_error: Function, flatten: Function) {
    crate::flat::FLATTEN.with(|cell| drop(cell.set(flatten)));
    Spelling::JavaScript.adopt();
    MAKE_DATA_ERROR.with(|cell| drop(cell.set(make_data_error)));
}

/// Makes fixes name the controls of the page, in place of options.
#[wasm_bindgen]
pub fn speak_as_page() {
    Spelling::Page.adopt();
}

impl From<Thrown> for JsValue {
    fn from(thrown: Thrown) -> Self {
        thrown.0
    }
}

impl From<JsValue> for Thrown {
    fn from(value: JsValue) -> Self {
        Self(value)
    }
}

impl From<Error> for Thrown {
    fn from(failure: Error) -> Self {
        let (finding, is_refusal) = match failure {
            Error::Misuse(problem) | Error::Invalid(problem) => return misuse(problem),
            Error::Read(_) | Error::Registry(_) => return error(failure),
            Error::Damage(finding) => (finding, false),
            Error::Refused(finding) => (finding, true),
        };
        let make = |cell: &OnceCell<Function>| -> JsResult<JsValue> {
            let make = cell.get().ok_or_else(|| error(&finding))?;
            Ok(make.call2(&JsValue::UNDEFINED, &to_json(&finding)?.into(), &is_refusal.into())?)
        };
        MAKE_DATA_ERROR.with(make).map_or_else(|thrown| thrown, Self)
    }
}

pub fn error(problem: impl Display) -> Thrown {
    Thrown(js_sys::Error::new(&problem.to_string()).into())
}

pub fn misuse(problem: String) -> Thrown {
    Thrown(js_sys::TypeError::new(&problem).into())
}

/// Whether a warning with this code must reach a program that only gets records.
#[wasm_bindgen]
pub fn casts_doubt(code: &str) -> bool {
    Code::ALL.iter().any(|known| known.name() == code && known.casts_doubt())
}
