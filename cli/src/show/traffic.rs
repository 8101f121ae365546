//! What `inspect` says about a capture.

use recordscope_core::ops::inspect::{Client, Report, Traffic};
use recordscope_core::text::{Count, Grouped, Size, Timestamp, escape};

use super::Align::{Left, Right};
use super::{Page, range};

/// The busiest clients that are shown. `--json` lists all.
const SHOWN_CLIENTS: usize = 30;

pub(super) fn draw_clients(page: &mut Page, report: &Report, traffic: &Traffic) {
    let Some((first, last)) = traffic.first_time.zip(traffic.last_time) else { return };
    let (packets, connections) =
        (Count(traffic.packets, "packet"), Count(traffic.connections, "connection"));
    page.heading("Capture");
    page.facts(&[
        ("Size", format!("{} in {packets}, with {connections} to brokers", Size(report.size))),
        ("Time", range(Timestamp(first), " to ", Timestamp(last))),
    ]);
    let mut clients: Vec<_> = traffic.clients.iter().collect();
    clients.sort_by_key(|client| std::cmp::Reverse(client.requests));
    let rows = clients.iter().take(SHOWN_CLIENTS).map(|client| {
        let software = [&client.software, &client.software_version]
            .map(|it| it.as_deref().unwrap_or_default());
        let errors =
            client.errors.iter().map(|(name, count)| format!("{name} ×{}", Grouped(*count)));
        vec![
            escape(client.client_id.as_deref().unwrap_or("(null)")).into(),
            client.host.clone(),
            escape(software.join(" ").trim()).into(),
            Grouped(client.requests).to_string(),
            versions(client, "Produce"),
            versions(client, "Fetch"),
            errors.collect::<Vec<_>>().join(", "),
        ]
    });
    let columns = [
        ("CLIENT", Left),
        ("HOST", Left),
        ("SOFTWARE", Left),
        ("REQUESTS", Right),
        ("PRODUCE", Left),
        ("FETCH", Left),
        ("ERRORS", Left),
    ];
    if !clients.is_empty() {
        page.heading("Clients");
        page.table(&columns, &rows.collect::<Vec<_>>());
    }
    if clients.len() > SHOWN_CLIENTS {
        page.line(&format!("\nThese are the {SHOWN_CLIENTS} busiest clients; --json lists more."));
    }
}

fn versions(client: &Client, api: &str) -> String {
    let used = || client.apis.iter().filter(|used| used.api == api).map(|used| used.api_version);
    used()
        .min()
        .zip(used().max())
        .map_or("-".into(), |(min, max)| format!("v{}", range(min, "-", max)))
}
