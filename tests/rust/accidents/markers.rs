//! A transaction whose marker is lost still ends as it did, wherever another file tells how.

use std::fs;

use serde_json::{Value, json};

use crate::support::*;

const BROKER: &str = "logdir/broker-1";

/// Each transaction's producer, first offset and state.
fn transactions(partition: &str) -> Vec<Value> {
    let report = run(&["transactions", partition, "--json"]).json();
    let brief = |it: &Value| json!([it["producer_id"], it["first_offset"], it["state"]]);
    report["transactions"].as_array().unwrap().iter().map(brief).collect()
}

fn committed(partition: &str) -> Vec<Value> {
    column(&run(&["records", partition, "--isolation=read_committed", "--json"]).lines(), "offset")
}

fn break_batch(partition: &str, batch: &Value) {
    let end = batch["position"].as_u64().unwrap() + batch["size"].as_u64().unwrap();
    let file = format!("{partition}/{}", batch["file"].as_str().unwrap());
    edit(&file, |bytes| bytes[end as usize - 2] ^= 1);
}

#[test]
fn any_one_marker_can_be_lost() {
    for (broker, name) in
        [(BROKER, "payments-0"), (BROKER, "payments-1"), ("kafka4/broker-1", "payments-0")]
    {
        let (scratch, original) = (Scratch::new(), data(&format!("{broker}/{name}")));
        let partition = format!("{}/{name}", scratch.copy_of(broker, "broker"));
        let expected = committed(&original);
        for marker in batches(&original).iter().filter(|it| it["control"] == true) {
            let place = format!("{broker}/{name} without {}", marker["base_offset"]);
            break_batch(&partition, marker);
            let output = scratch.path(&format!("{}/{name}", marker["base_offset"]));
            let salvaged = run(&["salvage", &partition, "-o", &output, "--json"]);
            assert!(!salvaged.codes().contains(&json!("transaction-in-doubt")), "{place}");
            assert_eq!(
                (committed(&partition), committed(&output)),
                (expected.clone(), expected.clone()),
                "{place}"
            );
            assert_eq!(run(&["verify", &output]).status, 0, "{place}");
            break_batch(&partition, marker);
        }
    }
}

#[test]
fn a_lost_commit_is_never_answered_with_an_abort() {
    let scratch = Scratch::new();
    let broker = scratch.copy_of(BROKER, "broker");
    let partition = format!("{broker}/payments-1");
    let expected = transactions(&partition);
    // The last marker of producer 1003, with no index or snapshot left to tell of it.
    let all = batches(&partition);
    break_batch(&partition, all.iter().find(|it| it["base_offset"] == 110).unwrap());
    for file in fs::read_dir(&partition).unwrap().map(|entry| entry.unwrap().path()) {
        if file.extension().is_some_and(|it| it == "txnindex" || it == "snapshot") {
            fs::remove_file(file).unwrap();
        }
    }
    let ran = run(&["transactions", &partition, "--json"]);
    assert_eq!(transactions(&partition), expected);
    assert!(
        ran.stdout.contains("__transaction_state has the")
            && !ran.stdout.contains(" abort --topic")
    );

    (0..2).for_each(|it| fs::remove_dir_all(format!("{broker}/__transaction_state-{it}")).unwrap());
    let ran = run(&["transactions", &partition, "--json"]);
    assert!(ran.codes().contains(&json!("transaction-in-doubt")));
    assert!(ran.stdout.contains("Do not abort it") && !ran.stdout.contains(" abort --topic"));
}

#[test]
fn the_commands_for_a_hanging_transaction_name_their_broker_and_topic() {
    let page = run(&["transactions", &data(&format!("{BROKER}/payments-0")), "--json"]).stdout;
    for subcommand in ["find-hanging", "abort"] {
        let command =
            format!("--bootstrap-server HOST:PORT {subcommand} --topic payments --partition 0");
        assert!(page.contains(&command), "{page}");
    }
}

#[test]
fn markers_without_records_do_not_shift_the_coordinators_answer() {
    for (broker, name, from) in [("empty-abort", "plain-0", 0), ("compacted", "ctx-0", 320)] {
        let scratch = Scratch::new();
        let partition = format!("{}/{name}", scratch.copy_of(&format!("markers/{broker}"), "b"));
        let outcomes = || {
            let lines = run(&["records", &partition, "--raw", "--json"]).lines();
            Vec::from_iter(lines.iter().map(|it| (it["offset"].clone(), it["transaction"].clone())))
        };
        let truth = outcomes();
        let is_marker = |it: &&Value| {
            it["control"] == true
                && (from..from + 40).contains(&it["base_offset"].as_i64().unwrap())
        };
        for marker in batches(&partition).iter().filter(is_marker) {
            break_batch(&partition, marker);
            let wrong = outcomes().into_iter().find(|it| it.1 != "open" && !truth.contains(it));
            assert_eq!(wrong, None, "{broker} without {}", marker["base_offset"]);
            break_batch(&partition, marker);
        }
    }
}

#[test]
fn no_abort_is_advised_where_a_snapshot_shows_that_the_log_was_longer() {
    let scratch = Scratch::new();
    let partition = scratch.copy_of("markers/empty-abort/plain-0", "plain-0");
    let last = batches(&partition).pop().unwrap();
    let file = format!("{partition}/{}", last["file"].as_str().unwrap());
    edit(&file, |bytes| bytes.truncate(last["position"].as_u64().unwrap() as usize));
    let ran = run(&["transactions", &partition, "--json"]);
    assert!(!ran.stdout.contains(" abort --topic"), "{}", ran.stdout);
}

#[test]
fn a_transaction_in_doubt_stays_so_once_salvaged() {
    let writes = [
        Write::new(0..2, Role::InTransaction(7)),
        Write::new(2..3, Role::Abort(7)),
        Write::new(3..5, Role::InTransaction(7)),
        Write::new(5..6, Role::Commit(7)),
    ];
    let (mut folder, scratch) = (Folder::new([&writes]), Scratch::new());
    folder.0.get_mut("00000000000000000000.log").unwrap()[writes[0].bytes().len() + 70] ^= 1;
    let output = scratch.path("out/orders-0");
    run(&["salvage", &folder.save(&scratch, "broker"), "-o", &output]);
    let ran = run(&["records", &output, "--isolation=read_committed", "--json"]);
    assert_eq!(column(&ran.lines(), "offset"), [3, 4]);
    assert!(column(&ran.findings(), "code").contains(&json!("transaction-in-doubt")));
}

#[test]
fn a_producers_first_transaction_is_the_coordinators_first() {
    let scratch = Scratch::new();
    let partition = format!("{}/payments-0", scratch.copy_of(BROKER, "broker"));
    let expected = committed(&partition);
    break_batch(&partition, batches(&partition).iter().find(|it| it["base_offset"] == 64).unwrap());
    fs::remove_file(segment_file(&partition, 38, "txnindex")).unwrap();
    run(&["salvage", &partition, "-o", &scratch.path("out/payments-0")]);
    assert_eq!(committed(&scratch.path("out/payments-0")), expected);
}
