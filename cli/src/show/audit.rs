//! An audit, with what each topic holds and costs; and the comparison with a copy.

use recordscope_core::api::{AuditReport, ContentDiffReport};
use recordscope_core::ops::audit::{Cost, Partitioning, TopicAudit};
use recordscope_core::text::{Count, Elapsed, Grouped, Size, Timestamp, escape, now};

use super::Align::{Left, Right};
use super::{Page, Show};

const SHOWN_FINDINGS: usize = 30;
const SHOWN_SEGMENTS: usize = 12;

impl Show for AuditReport {
    fn show(&self, page: &mut Page) {
        page.first_findings(&self.findings, SHOWN_FINDINGS);
        match &self.topics[..] {
            [] => {}
            [only] => topic(page, only),
            all => totals(page, all),
        }
        notes(page, &self.notes);
    }
}

impl Show for ContentDiffReport {
    fn show(&self, page: &mut Page) {
        page.first_findings(&self.findings, SHOWN_FINDINGS);
        notes(page, &self.notes);
    }
}

fn notes(page: &mut Page, notes: &[String]) {
    if !notes.is_empty() {
        page.heading("Not checked");
        notes.iter().for_each(|note| page.paragraph(4, &format!("  {}", escape(note))));
    }
}

fn partitioning(topic: &TopicAudit) -> String {
    Vec::from_iter(topic.partitioning.iter().map(Partitioning::title)).join(", and ")
}

fn totals(page: &mut Page, topics: &[TopicAudit]) {
    let row = |it: &TopicAudit| {
        let name = escape(it.topic.as_deref().unwrap_or("-")).into();
        let partitions = it.partitions.len().to_string();
        vec![
            name,
            partitions,
            Grouped(it.records).to_string(),
            Size(it.size).to_string(),
            partitioning(it),
        ]
    };
    page.heading("Topics");
    let columns = [
        ("TOPIC", Left),
        ("PARTITIONS", Right),
        ("RECORDS", Right),
        ("SIZE", Right),
        ("KEYS PLACED BY", Left),
    ];
    page.table(&columns, &Vec::from_iter(topics.iter().map(row)));
    page.line("\nWith --topic, it shows a topic's segments, settings and cost.");
}

fn topic(page: &mut Page, topic: &TopicAudit) {
    let hot =
        topic.hot_keys.iter().map(|it| format!("{} ({})", escape(&it.key), Grouped(it.records)));
    let settings =
        topic.settings.iter().map(|(name, value)| escape(&format!("{name}={value}")).into());
    let facts = [
        ("Size", format!("{} in {}", Size(topic.size), Count(topic.records, "record"))),
        ("Keys placed by", partitioning(topic)),
        ("Busiest keys", Vec::from_iter(hot).join(", ")),
        ("Settings", Vec::<String>::from_iter(settings).join(", ")),
    ];
    page.heading(&escape(topic.topic.as_deref().unwrap_or("Contents")));
    page.facts(&Vec::from_iter(facts.into_iter().filter(|it| !it.1.is_empty())));
    let number = |partition: Option<i32>| partition.map_or("-".into(), |it| it.to_string());
    let rows = topic.partitions.iter().map(|it| {
        let dirty = it.dirty_share.map_or("-".into(), |share| format!("{:.0}%", share * 100.0));
        let [records, tombstones] = [it.records, it.tombstones].map(|it| Grouped(it).to_string());
        vec![number(it.partition), records, Size(it.size).to_string(), tombstones, dirty]
    });
    page.heading("Partitions");
    page.table(
        &["PARTITION", "RECORDS", "SIZE", "TOMBSTONES", "DIRTY"].map(|it| (it, Right)),
        &Vec::from_iter(rows),
    );
    let Some(cost) = &topic.cost else { return };
    let all = topic
        .partitions
        .iter()
        .flat_map(|it| it.segments.iter().map(|segment| (it.partition, segment)));
    let (mut segments, now) = (Vec::from_iter(all), now());
    // What lies in the future is what holds the others.
    segments.sort_by_key(|(_, it)| (it.largest_timestamp <= now, it.largest_timestamp));
    let rows = segments.iter().take(SHOWN_SEGMENTS).map(|(partition, it)| {
        let age = match it.largest_timestamp {
            ..=0 => "-".into(),
            time if time > now => "future".into(),
            time => Elapsed(now - time).to_string(),
        };
        let newest = Timestamp(it.largest_timestamp).to_string();
        vec![
            number(*partition),
            it.first_offset.to_string(),
            Size(it.size).to_string(),
            age,
            newest,
        ]
    });
    page.heading(&match segments.len() {
        count if count > SHOWN_SEGMENTS => {
            format!("The oldest {SHOWN_SEGMENTS} of {} segments", Grouped(count as u64))
        }
        _ => "Segments".into(),
    });
    let columns = [
        ("PARTITION", Right),
        ("FROM OFFSET", Right),
        ("SIZE", Right),
        ("AGE", Right),
        ("LARGEST TIMESTAMP", Left),
    ];
    page.table(&columns, &Vec::from_iter(rows));
    costs(page, cost);
}

fn costs(page: &mut Page, Cost { shares, estimates, sampled_records, .. }: &Cost) {
    let parts = [
        ("keys", shares.keys),
        ("values", shares.values),
        ("headers", shares.headers),
        ("overhead", shares.overhead),
    ];
    let all = parts.iter().map(|it| it.1).sum::<u64>().max(1);
    let parts =
        parts.map(|(name, size)| format!("{name} {:.0}%", size as f64 * 100.0 / all as f64));
    page.heading("Cost");
    page.facts(&[
        ("Uncompressed", format!("{}: {}", Size(all), parts.join(", "))),
        ("Sample", Count(*sampled_records, "record").to_string()),
    ]);
    let rows = estimates.iter().map(|it| {
        vec![it.compression.into(), Size(it.size).to_string(), Size(it.size_batched).to_string()]
    });
    page.line("");
    page.table(
        &[("CODEC", Left), ("THESE BATCHES", Right), ("BATCHES OF 64 KiB", Right)],
        &Vec::from_iter(rows),
    );
}
