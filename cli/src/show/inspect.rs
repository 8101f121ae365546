//! The report of `inspect`.

use std::fmt::Display;

use recordscope_core::api::Inspected;
use recordscope_core::ops::inspect::{Busiest, Kind, Report};
use recordscope_core::text::{Count, Grouped, Size, Timestamp, escape};

use super::Align::{Left, Right};
use super::{Page, Show, range};

impl Show for Inspected {
    fn show(&self, page: &mut Page) {
        match self {
            Self::Log(report) => {
                draw(page, report);
                super::form(page, &report.form);
            }
            Self::File(report) => super::file::draw(page, report),
            Self::Payload(report) => super::explain::draw_payload(page, &report.explanation),
        }
    }
}

fn draw(page: &mut Page, report: &Report) {
    page.merged_findings(&report.findings, 10);
    if report.kind == Kind::Unknown {
        page.line("");
        page.paragraph(0, "If it is one record's key or value, or an error message, `recordscope explain` reads it.");
    }
    if report.kind == Kind::MetadataSnapshot {
        page.paragraph(0, "It is a KRaft snapshot of the cluster's metadata. `recordscope records` shows its entries.");
    }
    if let Some(traffic) = &report.traffic {
        super::traffic::draw_clients(page, report, traffic);
    }
    draw_partitions(page, report);
    super::messages::draw_list(page, &report.messages);
    if report.batches == 0 {
        return;
    }
    page.heading("Contents");
    page.facts(&contents(report));
    if report.kind != Kind::Envelope {
        draw_codecs(page, report);
    }
    super::profiles::draw(page, &report.profiles);
    draw_largest(page, report);
    draw_busiest(page, "Busiest keys", "KEY", &report.busiest_keys);
    draw_busiest(page, "Busiest producers", "PRODUCER ID", &report.busiest_producers);
}

fn contents(report: &Report) -> Vec<(&'static str, String)> {
    let size = match report.kind {
        Kind::Batches | Kind::Envelope | Kind::Request | Kind::Response => {
            Size(report.size).to_string()
        }
        Kind::Cluster => format!("{} in {}", Size(report.size), Count(report.files, "partition")),
        Kind::Capture => {
            let size = Size(report.codecs.iter().map(|used| used.size).sum());
            format!("{size} in {}, produced or fetched", Count(report.batches, "batch"))
        }
        _ => format!("{} in {}", Size(report.size), Count(report.files, "segment")),
    };
    let kinds = [
        (report.records_with_headers, "with headers"),
        (report.null_keys, "without a key"),
        (report.tombstones, "without a value"),
        (report.transactional_records, "in transactions"),
        (report.control_records, "markers or other control"),
    ];
    let kinds: Vec<_> = kinds
        .iter()
        .filter(|(count, _)| *count > 0)
        .map(|(count, kind)| format!("{} {kind}", Grouped(*count)))
        .collect();
    // Offsets and epochs of different partitions have nothing to do with each other.
    let is_one_log = !matches!(report.kind, Kind::Folder | Kind::Capture | Kind::Envelope)
        && (report.kind != Kind::Cluster || report.files == 1)
        && report.messages.is_empty();
    let facts = [
        ("Size", Some(size)),
        (
            "Offsets",
            report
                .first_offset
                .zip(report.last_offset)
                .filter(|_| is_one_log)
                .map(|(first, last)| range(first, " to ", last)),
        ),
        (
            "Time",
            report
                .min_timestamp
                .zip(report.max_timestamp)
                .map(|(min, max)| range(Timestamp(min), " to ", Timestamp(max))),
        ),
        (
            "Leader epochs",
            report
                .min_leader_epoch
                .zip(report.max_leader_epoch)
                .filter(|_| is_one_log)
                .map(|(min, max)| range(min, " to ", max)),
        ),
        ("Records", (!kinds.is_empty()).then(|| kinds.join(", "))),
    ];
    facts.into_iter().filter_map(|(label, value)| Some((label, value?))).collect()
}

fn draw_partitions(page: &mut Page, report: &Report) {
    let rows = report.partitions.iter().map(|it| {
        let name = match (&it.topic, it.partition, it.folder.as_str()) {
            (Some(topic), Some(partition), "") => format!("{topic}-{partition}"),
            (.., "") => ".".into(),
            (.., folder) => escape(folder).into(),
        };
        let leftovers =
            (!it.leftovers.is_empty()).then_some(Count(it.leftovers.len() as u64, "file"));
        vec![
            name,
            it.log_start_offset.to_string(),
            it.high_watermark.map_or("-".into(), |offset| offset.to_string()),
            it.log_end_offset.to_string(),
            Grouped(it.segments).to_string(),
            Size(it.size).to_string(),
            leftovers.map(|count| count.to_string()).unwrap_or_default(),
        ]
    });
    let columns = [
        ("PARTITION", Left),
        ("START", Right),
        ("HIGH WATERMARK", Right),
        ("END", Right),
        ("SEGMENTS", Right),
        ("SIZE", Right),
        ("LEFTOVERS", Left),
    ];
    if report.kind == Kind::Cluster {
        page.heading("Partitions");
        page.table(&columns[..3], &rows.collect::<Vec<_>>());
    } else if !report.partitions.is_empty() {
        let has_leftovers = report.partitions.iter().any(|it| !it.leftovers.is_empty());
        page.heading("Partitions (high watermarks are from their checkpoint, and may be stale)");
        page.table(&columns[..6 + usize::from(has_leftovers)], &rows.collect::<Vec<_>>());
    }
    if !report.leftovers.is_empty() {
        page.heading("Folders that are on their way out or in, and were not read");
        report.leftovers.iter().for_each(|folder| page.line(&format!("  {}", escape(folder))));
    }
}

fn draw_codecs(page: &mut Page, report: &Report) {
    let rows = report.codecs.iter().map(|used| {
        let counts = [used.batches, used.records].map(|count| Grouped(count).to_string());
        let sizes = [used.size, used.uncompressed_size].map(|size| Size(size).to_string());
        [[used.magic.to_string(), used.compression.name().into()], counts, sizes]
            .into_iter()
            .flatten()
            .chain([format!("{:.2}", used.ratio)])
            .collect()
    });
    page.heading("Compression");
    let columns = [
        ("MAGIC", Right),
        ("CODEC", Left),
        ("BATCHES", Right),
        ("RECORDS", Right),
        ("STORED", Right),
        ("UNCOMPRESSED", Right),
        ("RATIO", Right),
    ];
    page.table(&columns, &rows.collect::<Vec<_>>());
}

fn draw_largest(page: &mut Page, report: &Report) {
    if report.largest_records.is_empty() {
        return;
    }
    let rows = report.largest_records.iter().map(|record| {
        let key = record.key.clone().unwrap_or("(null)".into());
        vec![
            Size(record.size).to_string(),
            if record.offset < 0 { "-".into() } else { record.offset.to_string() },
            key,
            escape(record.file.as_deref().unwrap_or_default()).into(),
        ]
    });
    let is_capture = report.kind == Kind::Capture;
    let columns = [
        ("SIZE", Right),
        ("OFFSET", Right),
        ("KEY", Left),
        (if is_capture { "PARTITION" } else { "FILE" }, Left),
    ];
    page.heading("Largest records");
    page.table(
        &columns[..if report.files > 1 || is_capture { 4 } else { 3 }],
        &rows.collect::<Vec<_>>(),
    );
}

fn draw_busiest<T: Display>(page: &mut Page, title: &str, column: &str, busiest: &[Busiest<T>]) {
    if busiest.is_empty() {
        return;
    }
    let rows = busiest.iter().map(|item| {
        let bound = if item.exact { "" } else { "at least " };
        vec![
            format!("{bound}{}", Grouped(item.records)),
            Size(item.size).to_string(),
            item.id.to_string(),
        ]
    });
    page.heading(title);
    page.table(&[("RECORDS", Right), ("SIZE", Right), (column, Left)], &rows.collect::<Vec<_>>());
}
