//! The commands that list: `records`, `batches`, `bytes`, `requests` and `dump-log`.

use std::io;
use std::sync::Arc;

use serde::Deserialize;

use super::{Input, Listing, Run};
use crate::error::Error;
use crate::finding::Finding;
use crate::ops::batches::BatchLines;
use crate::ops::bytes::{Annotation, annotate_decoded, annotate_frame, annotate_payload};
use crate::ops::csv::RecordCsv;
use crate::ops::dump_log::{Dump, DumpOptions, Printed};
use crate::ops::records::RecordLines;
use crate::ops::requests::{Request, RequestOptions, requests};
use crate::options::label;
use crate::scan::{Executor, Filter, Step, Stream};
use crate::source::ReadAt;

/// Which bytes to annotate; by default all.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct BytesOptions {
    /// Only the batch, or the damaged span, that holds this byte.
    pub at: Option<u64>,
    /// In a capture, the requests and responses that this packet completes.
    pub frame: Option<u64>,
}

/// Which columns CSV has beyond the usual.
#[derive(Clone, Copy, Debug, Default, Deserialize)]
#[cfg_attr(feature = "schemars", derive(schemars::JsonSchema))]
#[serde(default)]
pub struct CsvOptions {
    /// Add the columns `transaction`, `control` and `refused`, and by default keep aborted records.
    pub marks: bool,
}

impl<E: Executor> Input<E> {
    /// The lines of `records --json`; with `raw`, keys and values are base64.
    pub fn record_lines(&self, filter: &Filter, raw: bool) -> Result<Listing<Vec<u8>>, Error> {
        let selection = self.select(filter)?;
        let lines = RecordLines { raw, decoding: selection.decoding.clone() };
        Ok(if raw { selection.read(lines) } else { selection.read_decoded(lines) })
    }

    /// The lines of `batches --json`.
    pub fn batch_lines(
        &self,
        filter: &Filter,
        with_records: bool,
    ) -> Result<Listing<Vec<u8>>, Error> {
        let (with_origin, show_secrets) =
            (self.log().has_places(), self.decoding.options().show_secrets);
        Ok(self.select(filter)?.read(BatchLines { with_records, with_origin, show_secrets }))
    }

    /// The decoded records as CSV, from the line of names on.
    pub fn csv(
        &self,
        filter: &Filter,
        CsvOptions { marks }: CsvOptions,
    ) -> Result<Listing<Vec<u8>>, Error> {
        let mut it = self.select(filter)?.of_one_history()?;
        it.filter.isolation = Some(it.filter.isolation_unless_marked(marks));
        let (decoding, with_calls) = (it.decoding.clone(), it.log.has_calls());
        let job = RecordCsv { raw: false, decoding, with_calls, with_marks: marks };
        let header = std::iter::once(Ok(Step::at(0, job.header().into_bytes())));
        Ok(it.run_decoding(|| -> Stream<_> {
            Box::new(header.chain(it.decoding.read(&it.log, job, &it.filter, &it.executor)))
        }))
    }

    /// The requests in a capture. Of `filter`, the bounds on time, the place and the counts apply.
    pub fn requests(
        &self,
        filter: &Filter,
        options: RequestOptions,
    ) -> Result<Listing<Vec<Request>>, Error> {
        let selection = self.select(filter)?;
        if (Filter { since: None, until: None, ..selection.filter.clone() }).tests_records() {
            let problem = "requests are selected by time, topic, partition, API and client, and not by their records";
            return Err(Error::Misuse(problem.into()));
        }
        Ok(selection.run(requests(&selection.log, &selection.filter, options)))
    }

    /// What each byte means, a batch or a message at a time. Of `place`, only what selects whole
    /// segments applies.
    pub fn bytes(
        &self,
        place: &Filter,
        BytesOptions { at, frame }: BytesOptions,
    ) -> Result<Listing<Option<Annotation>>, Error> {
        if let Some(standalone) = self.payload().filter(|_| frame.is_none()) {
            let findings = self.explain_payload(standalone, place)?.findings;
            let (decoding, payload) = self.prepare(standalone, place)?;
            return Ok(annotated([annotate_payload(&decoding, payload)].into_iter(), findings));
        }
        if let Some(file) = self.broker_file().filter(|_| frame.is_none()) {
            return Ok(annotated(file.annotate(at)?, file.report()?.findings));
        }
        let it = self.select_as(place, true)?;
        let advice = match (at, frame) {
            (Some(_), None) if it.log.is_capture() => {
                format!("is a position in one message of a capture; give {} too", label("frame"))
            }
            (Some(_), None) if it.log.is_cluster() => {
                "is a position in a file, and a cluster tells none; choose a batch by its offset"
                    .into()
            }
            (Some(_), None) if it.log.origins(&it.filter).count() > 1 => {
                "is a position in one segment; give that file instead of its folder".into()
            }
            (_, Some(frame)) if cfg!(feature = "complete") => {
                return Ok(it.run_decoding(|| annotate_frame(&it.log, frame, at, &it.decoding)));
            }
            _ => {
                return Ok(
                    it.run_decoding(|| annotate_decoded(&it.log, &it.filter, at, &it.decoding))
                );
            }
        };
        Err(Error::Invalid(format!("{} {advice}", label("at"))))
    }

    /// The lines of `bytes --json`.
    pub fn field_lines(
        &self,
        place: &Filter,
        options: BytesOptions,
    ) -> Result<Listing<Vec<u8>>, Error> {
        let names_files = self.log().is_folder() || self.log().is_cluster();
        Ok(self.bytes(place, options)?.map(move |annotation, origin| {
            let (file, mut lines) = (origin.file.as_deref().filter(|_| names_files), Vec::new());
            annotation.inspect(|annotation| annotation.write_json_lines(file, &mut lines));
            lines
        }))
    }
}

fn annotated(
    parts: impl Iterator<Item = Annotation> + Send + 'static,
    findings: Vec<Finding>,
) -> Listing<Option<Annotation>> {
    let findings = findings.into_iter().map(|it| Step { finding: Some(it), ..Step::at(0, None) });
    let steps = parts.map(|part| Step::at(0, Some(part))).chain(findings);
    Run::new(Box::new(steps.map(Ok)) as Stream<_>, None)
}

/// What `kafka-dump-log.sh` prints for `files`, which has commas between its paths. `open` is also
/// asked for the segment beside an index.
pub fn dump_log(
    files: &str,
    options: DumpOptions,
    open: impl Fn(&str) -> io::Result<Arc<dyn ReadAt>> + Send + 'static,
) -> Result<Listing<Printed>, Error> {
    match files.is_empty() {
        true => Err(Error::Invalid("give at least one file".into())),
        false => Ok(Run::new(Dump::new(files, options, open), None)),
    }
}
