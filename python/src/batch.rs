//! A batch: its header, and its records once somebody asks.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};

use pyo3::prelude::*;
use pyo3::types::{PyList, PyTuple};
use recordscope_core::ops::batches::OwnedBatch;
use recordscope_core::ops::parcel::Label;
use recordscope_core::record::{BatchSettings, Decoder};
use recordscope_core::scan::{ReadOptions, Step};
use recordscope_core::source::{Call, Origin};

use crate::display::{self, Stored};
use crate::errors::to_json;
use crate::kept::Kept;
use crate::payloads::Payloads;
use crate::record::{Record, Shared};
use crate::scan::Gather;

/// What the batches of one scan need to open their records.
struct Context {
    options: ReadOptions,
    decoder: Mutex<Decoder>,
    /// Gets the JSON of a finding, and may raise.
    on_finding: Py<PyAny>,
    payloads: Payloads,
}

/// One batch. Below magic 2, each top-level message counts as one.
#[pyclass(frozen, module = "recordscope")]
pub struct Batch {
    batch: OwnedBatch,
    origin: Arc<Origin>,
    context: Arc<Context>,
    records: OnceLock<Arc<Shared>>,
}

impl Batch {
    pub fn alone(
        batch: OwnedBatch,
        origin: Origin,
        on_finding: Py<PyAny>,
        payloads: Payloads,
    ) -> Self {
        let context = GatherBatches::new(ReadOptions::default(), on_finding, payloads).context;
        Self { batch, origin: origin.into(), context, records: OnceLock::new() }
    }

    /// What it takes to write the same batch again.
    pub fn settings(&self) -> BatchSettings {
        let header = &self.batch.header;
        let mut settings = BatchSettings::like(header, header.magic);
        settings.base_offset = self.offsets_known().then_some(header.base_offset);
        settings.last_offset = self.offsets_known().then_some(header.last_offset);
        settings.max_timestamp = Some(header.max_timestamp);
        settings
    }

    fn call(&self) -> Option<&Call> {
        self.origin.call.as_deref()
    }

    pub fn open(&self, py: Python<'_>) -> PyResult<Arc<Shared>> {
        if let Some(records) = self.records.get() {
            return Ok(records.clone());
        }
        let Context { options, decoder, on_finding, payloads } = self.context.as_ref();
        let (records, finding) = py.detach(|| {
            let mut decoder = decoder.lock().unwrap_or_else(PoisonError::into_inner);
            self.batch.decode(&self.origin, options, &mut decoder)
        });
        if let Some(finding) = finding {
            on_finding.call1(py, (to_json(&finding)?,))?;
        }
        let OwnedBatch { header, position, transaction, .. } = self.batch;
        let kept = Kept {
            header,
            records,
            position,
            transaction,
            start: self.batch.bytes.clone(),
            size: self.size(),
        };
        let records = Shared::new(self.origin.clone(), kept, *options, payloads.clone());
        Ok(self.records.get_or_init(|| records).clone())
    }
}

#[pymethods]
impl Batch {
    /// Its segment, relative to what was opened; `None` for bytes without a name.
    #[getter]
    fn file(&self) -> Option<&str> {
        self.origin.file.as_deref()
    }

    /// The topic, if the input or the name of its folder tells it.
    #[getter]
    fn topic(&self) -> Option<&str> {
        self.origin.topic.as_deref()
    }

    /// The partition, if the input or the name of its folder tells it.
    #[getter]
    fn partition(&self) -> Option<i32> {
        self.origin.partition
    }

    /// The position of its first byte in its segment.
    #[getter]
    fn position(&self) -> u64 {
        self.batch.position
    }

    /// Its bytes as stored.
    #[getter]
    fn size(&self) -> usize {
        self.batch.bytes.len()
    }

    /// The format: 0, 1 or 2.
    #[getter]
    fn magic(&self) -> u8 {
        self.batch.header.magic
    }

    /// The first offset. In magic 2, compaction may have removed that record.
    #[getter]
    fn base_offset(&self) -> i64 {
        self.batch.header.base_offset
    }

    /// The last offset. Below magic 2, producers may leave it at 0 or -1.
    #[getter]
    fn last_offset(&self) -> i64 {
        self.batch.header.last_offset
    }

    /// `none`, `gzip`, `snappy`, `lz4` or `zstd`.
    #[getter]
    fn compression(&self) -> &'static str {
        self.batch.header.compression.name()
    }

    /// `create`, `log_append`, or `none` in magic 0.
    #[getter]
    fn timestamp_type(&self) -> &'static str {
        self.batch.header.timestamp_type.name()
    }

    /// As stored; some clients do not put the maximum there.
    #[getter]
    fn max_timestamp(&self) -> i64 {
        self.batch.header.max_timestamp
    }

    /// The epoch of the leader that appended it; -1 for none.
    #[getter]
    fn partition_leader_epoch(&self) -> i32 {
        self.batch.header.partition_leader_epoch
    }

    /// The id of an idempotent or transactional producer; -1 for none.
    #[getter]
    fn producer_id(&self) -> i64 {
        self.batch.header.producer_id
    }

    /// That producer's epoch.
    #[getter]
    fn producer_epoch(&self) -> i16 {
        self.batch.header.producer_epoch
    }

    /// That producer's sequence number for the base offset.
    #[getter]
    fn base_sequence(&self) -> i32 {
        self.batch.header.base_sequence
    }

    /// Whether it is part of a transaction.
    #[getter]
    fn transactional(&self) -> bool {
        self.batch.header.transactional
    }

    /// Whether it holds control records, which consumers never see.
    #[getter]
    fn control(&self) -> bool {
        self.batch.header.control
    }

    /// When the log cleaner may remove its tombstones and markers.
    #[getter]
    fn delete_horizon(&self) -> Option<i64> {
        self.batch.header.delete_horizon
    }

    /// The stored checksum, unsigned.
    #[getter]
    fn crc(&self) -> u32 {
        self.batch.header.crc
    }

    /// False only with `ignore_crc`.
    #[getter]
    fn crc_valid(&self) -> bool {
        self.batch.crc_valid
    }

    /// False where the input does not tell the offsets, so that these are the producer's own.
    #[getter]
    fn offsets_known(&self) -> bool {
        !self.origin.lacks_offsets
    }

    /// In a capture or a lone message: `produce`, `fetch` or `share_fetch`.
    #[getter]
    fn api(&self) -> Option<&'static str> {
        Some(self.call()?.api)
    }

    /// The version of that API.
    #[getter]
    fn api_version(&self) -> Option<i16> {
        Some(self.call()?.api_version)
    }

    /// The name that the client of that call gave itself.
    #[getter]
    fn client_id(&self) -> Option<&str> {
        self.call()?.client_id.as_deref()
    }

    /// The number that pairs that call's request with its response.
    #[getter]
    fn correlation_id(&self) -> Option<i32> {
        self.call()?.correlation_id
    }

    /// The topic's id, where that call has one.
    #[getter]
    fn topic_id(&self) -> Option<&str> {
        self.call()?.topic_id.as_deref()
    }

    /// In a capture, the addresses of the client and the broker.
    #[getter]
    fn connection(&self) -> Option<&str> {
        self.call()?.connection.as_deref()
    }

    /// The packet that completed its message, numbered from 1 as in Wireshark.
    #[getter]
    fn frame(&self) -> Option<u64> {
        self.call()?.frame
    }

    /// When that packet was captured, in milliseconds since 1970.
    #[getter]
    fn time(&self) -> Option<i64> {
        self.call()?.time
    }

    /// The number of its records, known without decompressing them.
    #[getter]
    fn record_count(&self) -> u32 {
        self.batch.header.record_count
    }

    /// All its records. Reading this decompresses them, and so may raise `DataError`.
    #[getter]
    fn records<'py>(&self, py: Python<'py>) -> PyResult<Bound<'py, PyList>> {
        let shared = self.open(py)?;
        let records = (0..shared.len()).map(|index| Record::new(py, &shared, index));
        PyList::new(py, records.collect::<PyResult<Vec<_>>>()?)
    }

    fn _byte_map(&self, py: Python<'_>) -> crate::errors::Fallible<String> {
        let Context { options, payloads, .. } = self.context.as_ref();
        let (position, bytes) = (self.batch.position, self.batch.bytes.clone());
        let stored = Stored { origin: &self.origin, position, bytes, options: *options };
        py.detach(|| stored.byte_map(payloads.decoding(), None))
    }

    fn __reduce__<'py>(&self, py: Python<'py>) -> crate::errors::Fallible<Bound<'py, PyTuple>> {
        let (OwnedBatch { position, crc_valid, transaction, bytes, .. }, origin) =
            (&self.batch, &self.origin);
        let label = Label::new(origin, *position, *crc_valid, *transaction);
        let (records, _) =
            py.detach(|| self.batch.decode(origin, &self.context.options, &mut Decoder::default()));
        crate::pickle::reduce(
            py,
            (&self.context.payloads, origin),
            (bytes, label, false),
            records.view().iter(),
        )
    }

    fn _repr_html_(this: &Bound<'_, Self>) -> PyResult<String> {
        display::html(this.as_any(), "batch")
    }

    fn __repr__(&self) -> String {
        let OwnedBatch { position, header, .. } = &self.batch;
        format!(
            "Batch(position={position}, size={}, magic={}, base_offset={}, last_offset={}, \
             compression='{}', record_count={})",
            self.size(),
            header.magic,
            header.base_offset,
            header.last_offset,
            self.compression(),
            header.record_count,
        )
    }
}

pub struct GatherBatches {
    context: Arc<Context>,
    batches: Vec<Batch>,
}

impl GatherBatches {
    pub fn new(options: ReadOptions, on_finding: Py<PyAny>, payloads: Payloads) -> Self {
        let context = Context { options, decoder: Mutex::default(), on_finding, payloads };
        Self { context: Arc::new(context), batches: Vec::new() }
    }
}

impl Gather for GatherBatches {
    type Output = Vec<OwnedBatch>;
    type Gathered = Vec<Batch>;

    fn add(&mut self, step: Step<Self::Output>) -> bool {
        self.batches.extend(step.output.into_iter().map(|batch| Batch {
            batch,
            origin: step.origin.clone(),
            context: self.context.clone(),
            records: OnceLock::new(),
        }));
        !self.batches.is_empty()
    }

    fn take(&mut self) -> Vec<Batch> {
        std::mem::take(&mut self.batches)
    }
}
