//! The commands that only the full engine has. Output leaves wasm memory chunk by chunk.

use std::collections::BTreeMap;
use std::io;
use std::mem::take;
use std::sync::Arc;

use js_sys::Uint8Array;
use recordscope_core::api::{self, Answer, Columns, CutOptions, PerPartition, Place, Run};
use recordscope_core::ops::columns::{Layout, csv_header};
use recordscope_core::ops::salvage::Chunk;
use recordscope_core::ops::verify::Subject;
use recordscope_core::source::ReadAt;
use recordscope_core::text::{now, parse_sought_time};
use wasm_bindgen::prelude::*;

use crate::errors::{JsResult, misuse};
use crate::input::Input;
use crate::options::{entropy, parse};
use crate::scan::{Scan, Watchers, answer, drive, headlined};
use crate::source::Source;
use crate::{to_json, to_text};

fn write(run: Run<Vec<u8>, impl Answer + 'static>, watchers: &Watchers) -> JsResult<String> {
    let take = |bytes: Vec<u8>| match bytes.is_empty() {
        true => Ok(()),
        false => watchers.output(&Uint8Array::from(&bytes[..]), None),
    };
    drive(run, watchers, take, headlined)
}

fn give(watchers: &Watchers, chunk: &Chunk) -> JsResult<()> {
    watchers.output(&Uint8Array::from(&chunk.bytes[..]), Some(&chunk.file))
}

/// For an input that has been narrowed to one partition.
fn only(run: Run<(), PerPartition<impl Answer + 'static>>) -> JsResult<String> {
    headlined(&run.finish()?.reports[0].1)
}

fn unwrapped(inputs: Vec<Input>) -> Vec<api::Input> {
    inputs.into_iter().map(|input| input.0).collect()
}

#[wasm_bindgen]
impl Input {
    pub fn partitions(self, place: &JsValue) -> JsResult<Vec<Input>> {
        Ok(self.0.partitions(parse(place)?)?.into_iter().map(Self).collect())
    }

    pub fn offsets(self, options: &JsValue) -> JsResult<String> {
        let (place, options) = parse(options)?;
        only(self.0.partition(place)?.offsets(Place::default(), options)?)
    }

    pub fn epochs(self, options: &JsValue) -> JsResult<String> {
        let (place, options) = parse(options)?;
        only(self.0.partition(place)?.epochs(Place::default(), options)?)
    }

    pub fn transactions(self, place: &JsValue) -> JsResult<String> {
        only(self.0.partition(parse(place)?)?.transactions(Place::default())?)
    }

    pub fn diff(self, follower: Input, place: &JsValue) -> JsResult<String> {
        let follower = follower.0.partition(parse(place)?)?;
        only(self.0.partition(parse(place)?)?.diff(&follower, Place::default())?)
    }

    /// The same input, whose findings in `verify` go by `name` among several.
    pub fn named(self, name: String) -> Input {
        Self(self.0.surveyed_by(move |log| Subject::new(&name, log)))
    }

    pub fn verify(
        self,
        others: Vec<Input>,
        options: &JsValue,
        watchers: &Watchers,
    ) -> JsResult<String> {
        answer(self.0.verify(&unwrapped(others), parse(options)?)?, watchers)
    }

    pub fn groups(
        self,
        others: Vec<Input>,
        options: &JsValue,
        watchers: &Watchers,
    ) -> JsResult<String> {
        answer(self.0.groups(&unwrapped(others), parse(options)?)?, watchers)
    }

    pub fn count(self, options: &JsValue, watchers: &Watchers) -> JsResult<String> {
        let (filter, options) = parse(options)?;
        answer(self.0.count(&filter, options)?, watchers)
    }

    pub fn audit(self, options: &JsValue, watchers: &Watchers) -> JsResult<String> {
        let (filter, options) = parse(options)?;
        answer(self.0.audit(&filter, options)?, watchers)
    }

    pub fn diff_content(
        self,
        copy: Input,
        options: &JsValue,
        watchers: &Watchers,
    ) -> JsResult<String> {
        let (place, options) = parse(options)?;
        answer(self.0.diff_content(&copy.0, place, options)?, watchers)
    }

    pub fn columns(self, options: &JsValue) -> JsResult<Scan> {
        let (filter, options) = parse(options)?;
        Ok(Scan::new(self.0.columns(&filter, options, Layout::Json)?.lines, to_text))
    }

    /// The same as CSV.
    pub fn columns_csv(self, options: &JsValue) -> JsResult<Scan> {
        let (filter, options) = parse(options)?;
        let Columns { names, lines } = self.0.columns(&filter, options, Layout::Csv)?;
        let mut header = csv_header(&names);
        Ok(Scan::new(lines.map(move |lines, _| [take(&mut header), lines].concat()), to_text))
    }

    /// Hands over the files inside, and returns whether they can stand in for the input.
    pub fn unpack(self, watchers: &Watchers) -> JsResult<bool> {
        let Some(run) = self.0.unpack() else { return Ok(false) };
        Ok(drive(run, watchers, |it| give(watchers, &it), to_json)? == "true")
    }

    pub fn compat(self, options: &JsValue, watchers: &Watchers) -> JsResult<String> {
        answer(self.0.compat(parse(options)?)?, watchers)
    }

    pub fn convert(self, options: &JsValue, watchers: &Watchers) -> JsResult<String> {
        let (view, options) = parse(options)?;
        write(self.0.convert(view, options)?, watchers)
    }

    pub fn cut(self, options: &JsValue, watchers: &Watchers) -> JsResult<String> {
        let (filter, options): (_, CutOptions) = parse(options)?;
        let options = CutOptions { entropy: entropy(options.redact), ..options };
        write(self.0.cut(&filter, options)?, watchers)
    }

    pub fn reframe(self, options: &JsValue, watchers: &Watchers) -> JsResult<String> {
        let (filter, options) = parse(options)?;
        write(self.0.reframe(&filter, options)?, watchers)
    }

    pub fn reframe_partitions(self, options: &JsValue, watchers: &Watchers) -> JsResult<String> {
        let (filter, options) = parse(options)?;
        let take = |chunks: Vec<Chunk>| chunks.iter().try_for_each(|it| give(watchers, it));
        drive(self.0.reframe_partitions(&filter, options)?, watchers, take, headlined)
    }

    pub fn salvage(self, options: &JsValue, watchers: &Watchers) -> JsResult<String> {
        drive(
            self.0.salvage(parse(options)?)?,
            watchers,
            |it| it.iter().try_for_each(|chunk| give(watchers, chunk)),
            headlined,
        )
    }

    pub fn requests(self, options: &JsValue) -> JsResult<Scan> {
        let (filter, options) = parse(options)?;
        Ok(Scan::of_json(self.0.requests(&filter, options)?))
    }

    pub fn csv(self, options: &JsValue) -> JsResult<Scan> {
        let (filter, options) = parse(options)?;
        Ok(Scan::new(self.0.csv(&filter, options)?, to_text))
    }
}

/// Dumps `paths`, which have commas between them and are the names of some of `files`.
#[wasm_bindgen]
pub fn dump_log(files: Vec<Source>, paths: &str, options: &JsValue) -> JsResult<Scan> {
    let named = |file: Source| (file.name().unwrap_or_default(), Arc::new(file) as Arc<dyn ReadAt>);
    let by_path = BTreeMap::from_iter(files.into_iter().map(named));
    let missing = || io::Error::new(io::ErrorKind::NotFound, "it is not among the given files");
    let open = move |path: &str| by_path.get(path).cloned().ok_or_else(missing);
    Ok(Scan::of_json(api::dump_log(paths, parse(options)?, open)?))
}

/// Epoch milliseconds from text, as the filter `since` reads it.
#[wasm_bindgen]
pub fn read_time(text: &str) -> JsResult<i64> {
    parse_sought_time(text, now()).map_err(misuse)
}

/// The columns that a condition can name.
#[wasm_bindgen]
pub fn column_names() -> Vec<String> {
    recordscope_core::query::column_names().into_iter().map(Into::into).collect()
}

/// The names of the files in a folder's parent that are about it.
#[wasm_bindgen]
pub fn files_beside(folder: &str) -> Vec<String> {
    recordscope_core::broker_files::files_beside(folder).map(Into::into).collect()
}

/// Whether the files of a folder of this name are about the partitions beside it.
#[wasm_bindgen]
pub fn is_neighbour(folder: &str) -> bool {
    recordscope_core::log::is_neighbour(folder)
}
