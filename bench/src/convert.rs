//! Down-conversion, against reading and against the codec's own work.

use std::hint::black_box;

use anyhow::{Result, ensure};
use bytes::Bytes;
use recordscope_core::codec::Compression;
use recordscope_core::log::Log;
use recordscope_core::ops::convert::{Conversion, ConvertOptions};
use recordscope_core::scan::{Filter, Sequential};
use recordscope_core::source::Origin;
use recordscope_core::task::Task;

use crate::libraries::Libraries;
use crate::measure::{Table, Target};
use crate::{Data, floor, read};

/// Where the records start in a magic 2 batch, and in a magic 1 wrapper.
const RECORDS_AT: usize = 61;
const WRAPPED_AT: usize = 34;

pub(crate) fn run(data: &Data, table: &Table) -> Result<()> {
    for codec in [Compression::None, Compression::Gzip, Compression::Snappy, Compression::Lz4] {
        let segment = data.bytes(codec)?;
        let mut converted = Vec::new();
        down(&segment, |chunk| converted.extend_from_slice(chunk));
        let converted = Bytes::from(converted);
        ensure!(
            read::ours(&converted).records == read::ours(&segment).records,
            "records were lost"
        );

        let work = format!("Rust, convert {} to magic 1", codec.name());
        let mut ours = || down(&segment, |chunk| _ = black_box(chunk));
        if codec == Compression::None {
            let [our_time, reading] =
                table.race([&mut ours, &mut || _ = black_box(read::ours(&segment))]);
            table.compare(&work, our_time, "our reading", reading, Target::Within(3.0));
        } else {
            let mut libraries = Libraries::new();
            let message_sets: Vec<_> = floor::batches(&converted)
                .map(|wrapper| libraries.decompress(codec, &wrapper[WRAPPED_AT..]).to_vec())
                .collect();
            let mut codec_alone = || {
                for (batch, message_set) in floor::batches(&segment).zip(&message_sets) {
                    black_box(libraries.decompress(codec, &batch[RECORDS_AT..]));
                    black_box(libraries.compress(codec, message_set));
                }
            };
            let [our_time, codec_time] = table.race([&mut ours, &mut codec_alone]);
            table.compare(
                &work,
                our_time,
                &format!("{} alone, both ways", Libraries::name(codec)),
                codec_time,
                Target::Within(1.25),
            );
        }
    }
    Ok(())
}

fn down(segment: &Bytes, mut take: impl FnMut(&[u8])) {
    let options = ConvertOptions { magic: Some(1), ..Default::default() };
    let mut conversion = Conversion::new(
        &Log::from_bytes(Origin::default(), segment.clone()),
        &Default::default(),
        &Filter { control: true, ..Filter::default() },
        options,
        &Sequential,
    );
    conversion.outputs().for_each(|chunk| take(&chunk.unwrap()));
    assert!(!conversion.finish().unwrap().refused);
}
