//! Reading in Rust, against the floor and the `kafka-protocol` crate.

use std::hint::black_box;

use anyhow::{Result, ensure};
use bytes::Bytes;
use kafka_protocol::records::RecordBatchDecoder;
use recordscope_core::codec::Compression;
use recordscope_core::log::Log;
use recordscope_core::record::{Batch, Records};
use recordscope_core::scan::{Filter, Job, Scope, Sequential};
use recordscope_core::source::Origin;

use crate::Data;
use crate::floor::{self, Touched};
use crate::libraries::Libraries;
use crate::measure::{Table, Target};

pub(crate) fn run(data: &Data, table: &Table) -> Result<()> {
    for &codec in Compression::ALL {
        let (segment, mut libraries) = (data.bytes(codec)?, Libraries::new());
        let seen = [
            ours(&segment),
            floor::read(&segment, codec, &mut libraries),
            kafka_protocol(&segment),
        ];
        ensure!(seen[0].records > 0 && seen == [seen[0]; 3], "the readers disagree: {seen:?}");
        let [our_time, floor_time, peer_time] = table.race([
            &mut || _ = black_box(ours(&segment)),
            &mut || _ = black_box(floor::read(&segment, codec, &mut libraries)),
            &mut || _ = black_box(kafka_protocol(&segment)),
        ]);
        let work = format!("Rust, read {}", codec.name());
        table.compare(
            &work,
            our_time,
            &format!("floor, {}", Libraries::name(codec)),
            floor_time,
            Target::Within(1.15),
        );
        let least = if codec == Compression::None { 4.5 } else { 1.7 };
        table.compare(&work, our_time, "kafka-protocol", peer_time, Target::Faster(least));
    }
    Ok(())
}

/// Through the same scanner and decoder as every command.
pub(crate) fn ours(segment: &Bytes) -> Touched {
    let steps = Log::from_bytes(Origin::default(), segment.clone()).read(
        Touch,
        &Filter::default(),
        &Sequential,
    );
    steps.map(|step| step.unwrap().output).fold(Touched::default(), |all, step| Touched {
        records: all.records + step.records,
        sum: all.sum.wrapping_add(step.sum),
    })
}

struct Touch;

impl Job for Touch {
    type Output = Touched;
    type Scratch = ();

    fn scope(&self) -> Scope {
        Scope::Records
    }

    fn visit(
        &self,
        _: &Origin,
        _: &Batch<'_>,
        records: Records<'_>,
        (): &mut (),
        touched: &mut Touched,
    ) {
        let sums = records
            .iter()
            .map(|record| (record.offset + record.timestamp) as u64 + record.payload_size() as u64);
        touched.sum = sums.fold(touched.sum, u64::wrapping_add);
        touched.records += records.len() as u64;
    }
}

fn kafka_protocol(segment: &Bytes) -> Touched {
    let (mut rest, mut touched) = (segment.clone(), Touched::default());
    let length = |bytes: &Option<Bytes>| bytes.as_ref().map_or(0, Bytes::len);
    while !rest.is_empty() {
        for record in RecordBatchDecoder::decode(&mut rest).unwrap().records {
            let headers: usize =
                record.headers.iter().map(|(name, value)| name.len() + length(value)).sum();
            let sum = (record.offset + record.timestamp) as u64
                + (length(&record.key) + length(&record.value) + headers) as u64;
            touched = Touched { records: touched.records + 1, sum: touched.sum.wrapping_add(sum) };
        }
    }
    touched
}
