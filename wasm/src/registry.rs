//! Questions to a registry, whose requests JavaScript sends.

use recordscope_core::limits::MAX_FETCHED_REFERENCES;
use recordscope_core::payload::{SchemaId, Wanted};
use recordscope_core::registry::{Address, Failure, Inquiry, Reach, Response, Step};
use recordscope_core::schema::Schemas;
use serde_json::{Value, json};
use wasm_bindgen::prelude::*;

use crate::errors::{JsResult, misuse};
use crate::to_json;

/// What `fetchSchemas` of `../js/registry.ts` drives. It must be freed.
#[wasm_bindgen]
pub struct Fetching {
    address: Address,
    /// The ids, and then the references that turn up.
    wanted: Vec<Wanted>,
    limit: usize,
    /// How many of them are answered, and the inquiry about the next.
    done: usize,
    inquiry: Option<Inquiry>,
    schemas: Schemas,
    found: Vec<Value>,
    missing: Vec<SchemaId>,
}

#[wasm_bindgen]
impl Fetching {
    /// `wanted` is a JSON array of what `SchemaSet::questions` gives.
    #[wasm_bindgen(constructor)]
    pub fn new(url: &str, wanted: &str) -> JsResult<Self> {
        let wanted: Vec<_> = serde_json::from_str(wanted).map_err(|it| misuse(it.to_string()))?;
        Ok(Self {
            address: Address::parse(url).map_err(misuse)?,
            limit: wanted.len() + MAX_FETCHED_REFERENCES,
            wanted,
            done: 0,
            inquiry: None,
            schemas: Schemas::default(),
            found: Vec::new(),
            missing: Vec::new(),
        })
    }

    /// As JSON: the next request, or the result.
    pub fn step(&mut self) -> JsResult<String> {
        let mut failure = None;
        while let Some(wanted) = self.wanted.get(self.done).filter(|_| failure.is_none()) {
            let start = || Inquiry::new(self.address.clone(), wanted.clone());
            match self.inquiry.get_or_insert_with(start).step() {
                Step::Get { url, pause } => {
                    return to_json(&json!({"url": url, "pause": pause.as_millis() as u32}));
                }
                Step::Done(Err(it)) => failure = Some(it.describe(&self.address)),
                Step::Done(Ok(found)) => {
                    self.missing.extend(wanted.id().filter(|_| found.is_empty()));
                    for (definition, json) in found {
                        let key = self.schemas.add(definition);
                        for it in self.schemas.get(key).missing_references() {
                            self.want(Wanted::Version(it.subject, it.version));
                        }
                        // Several subjects may lead to one schema.
                        self.found.extend(Some(json).filter(|json| !self.found.contains(json)));
                    }
                    (self.done, self.inquiry) = (self.done + 1, None);
                }
            }
        }
        to_json(&json!({"schemas": self.found, "missing": self.missing, "failure": failure}))
    }

    /// Takes the reason why nothing came, which follows "the registry" in a sentence.
    pub fn fail(&mut self, problem: &str, may_pass: bool) {
        let reach = if may_pass { Reach::Attempt } else { Reach::Registry };
        self.inquiry.iter_mut().for_each(|it| it.answer(Err(Failure::new(reach, problem))));
    }

    pub fn answer(
        &mut self,
        status: u16,
        body: Vec<u8>,
        location: Option<String>,
        retry_after: Option<String>,
        date: Option<String>,
    ) {
        let Some(inquiry) = &mut self.inquiry else { return };
        inquiry.answer(Ok(Response { status, body, location, retry_after, date }));
    }
}

impl Fetching {
    fn want(&mut self, wanted: Wanted) {
        if self.wanted.len() < self.limit && !self.wanted.contains(&wanted) {
            self.wanted.push(wanted);
        }
    }
}
