//! Listing the records of a packet capture, against tshark.

use std::fs::File;
use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use recordscope_core::codec::Compression;

use crate::measure::{Table, Target};
use crate::process::command_line;
use crate::{Data, floor};

const CAPTURE_SIZE: u64 = 200_000_000;
const MOST_MIB: f64 = 128.0;
/// tshark takes many seconds.
const MOST_ROUNDS: usize = 3;
/// The payload of a full Ethernet frame, with TCP timestamps.
const SEGMENT_SIZE: usize = 1448;
const PRODUCERS: usize = 4;
const BATCHES_IN_FETCH: usize = 16;
/// One topic, `orders`, with one partition, 0.
const PARTITION: &[u8] = b"\0\0\0\x01\0\x06orders\0\0\0\x01\0\0\0\0";
const FIELDS: [&str; 6] =
    ["topic_name", "partition_id", "offset", "message_timestamp", "message_key", "message_value"];

pub(crate) fn run(data: &Data, table: &Table) -> Result<()> {
    if Command::new("tshark").arg("-v").output().is_err() {
        eprintln!("Captures are skipped: tshark is not installed");
        return Ok(());
    }
    let path = data.folder.join("traffic.pcap");
    let records =
        write_capture(&data.bytes(Compression::None)?, File::create(&path)?, CAPTURE_SIZE)?;
    let mut ours = Command::new(std::env::current_exe()?);
    ours.args([crate::process::AS_COMMAND_LINE, "records", "--json"]).arg(&path);
    let seen = [count(&mut ours, |_| 1)?, count(&mut tshark(&path), keys_in_line)?];
    ensure!(
        seen == [records; 2],
        "the capture has {records} records, and the readers see {seen:?}"
    );

    let list = |threads| command_line(&path, &["records", "--json", "--threads", threads]);
    let [our_time, their_time] =
        table.at_most(MOST_ROUNDS).race([&mut || _ = list("1").unwrap(), &mut || {
            assert!(tshark(&path).stdout(Stdio::null()).status().unwrap().success())
        }]);
    let work = "`records`, 200 MB capture";
    table.compare(work, our_time, "`tshark -T fields`", their_time, Target::Faster(20.0));
    let peak = list("2")?.context("peak memory is measured on Linux only")?;
    let (work, wanted) = (format!("Memory of {work}"), format!("under {MOST_MIB} MiB"));
    table.row([&work, &format!("{peak:.1} MiB"), "", "", "", &wanted], peak < MOST_MIB);
    Ok(std::fs::remove_file(path)?)
}

fn tshark(path: &Path) -> Command {
    let mut command = Command::new("tshark");
    command.args(["-n", "-Y", "kafka", "-T", "fields", "-r"]).arg(path).stderr(Stdio::null());
    command.args(FIELDS.iter().flat_map(|field| ["-e".into(), format!("kafka.{field}")]));
    command
}

fn keys_in_line(line: &str) -> u64 {
    line.split('\t').nth(4).unwrap_or_default().split_terminator(',').count() as u64
}

fn count(command: &mut Command, records_in: fn(&str) -> u64) -> Result<u64> {
    let mut child = command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn()?;
    let lines = BufReader::new(child.stdout.take().context("no output")?).lines();
    let records = lines.map(|line| line.map(|line| records_in(&line))).sum::<io::Result<u64>>()?;
    ensure!(child.wait()?.success(), "{command:?} failed");
    Ok(records)
}

/// Each batch is produced (v7), and then fetched (v11). Returns the number of records on the wire.
pub(crate) fn write_capture(segment: &[u8], file: File, least: u64) -> Result<u64> {
    let mut capture = Capture::new(file)?;
    let batches: Vec<_> = floor::batches(segment).collect();
    let mut records = 0;
    for fetched in batches.chunks(BATCHES_IN_FETCH).cycle() {
        let (first_offset, any) = (&fetched[0][..8], &[0xff; 8]);
        let limits =
            b"\xff\xff\xff\xff\0\0\x01\xf4\0\0\0\x01\x03\x20\0\0\0\0\0\0\0\xff\xff\xff\xff";
        let ending = b"\0\x10\0\0\0\0\0\0\0\0";
        let asked = [limits, PARTITION, &any[..4], first_offset, any, ending];
        capture.request(PRODUCERS, 1, 11, &asked.concat())?;
        for (index, batch) in fetched.iter().enumerate() {
            let unnumbered = sized(&[&[0; 8], &batch[8..]]);
            let body = [b"\xff\xff\xff\xff\0\0\x75\x30", PARTITION, &unnumbered];
            capture.request(index % PRODUCERS, 0, 7, &body.concat())?;
            let answer = [PARTITION, &[0; 2], &batch[..8], any, &[0; 12]];
            capture.respond(index % PRODUCERS, &answer.concat())?;
            records += 2 * u64::from(u32::from_be_bytes(batch[57..61].try_into()?));
        }
        let end = &i64::MAX.to_be_bytes();
        let answer = [&[0; 10], PARTITION, &[0; 2], end, end, &[0; 12], &any[..4], &sized(fetched)];
        capture.respond(PRODUCERS, &answer.concat())?;
        if capture.size >= least {
            break;
        }
    }
    capture.file.flush()?;
    Ok(records)
}

fn sized(parts: &[&[u8]]) -> Vec<u8> {
    let body = parts.concat();
    [&(body.len() as u32).to_be_bytes()[..], &body].concat()
}

/// A pcap of Ethernet, with a connection for each producer and one for the consumer.
struct Capture {
    file: BufWriter<File>,
    size: u64,
    /// The next sequence number of each client, and of the broker toward it.
    sequences: [[u32; 2]; PRODUCERS + 1],
    correlation_ids: [u32; PRODUCERS + 1],
}

impl Capture {
    fn new(file: File) -> io::Result<Self> {
        let mut file = BufWriter::new(file);
        file.write_all(&[0xa1b2_c3d4, 0x4_0002, 0, 0, 1 << 18, 1].map(u32::to_le_bytes).concat())?;
        Ok(Self {
            file,
            size: 0,
            sequences: Default::default(),
            correlation_ids: Default::default(),
        })
    }

    fn request(&mut self, client: usize, key: u16, version: u16, body: &[u8]) -> io::Result<()> {
        self.correlation_ids[client] += 1;
        let (call, id) = ([key, version].map(u16::to_be_bytes), self.correlation_ids[client]);
        self.send(client, 0, &sized(&[&call.concat(), &id.to_be_bytes(), b"\0\x05bench", body]))
    }

    fn respond(&mut self, client: usize, body: &[u8]) -> io::Result<()> {
        self.send(client, 1, &sized(&[&self.correlation_ids[client].to_be_bytes(), body]))
    }

    /// The receiver acknowledges every second segment.
    fn send(&mut self, client: usize, side: usize, message: &[u8]) -> io::Result<()> {
        for pair in message.chunks(2 * SEGMENT_SIZE) {
            pair.chunks(SEGMENT_SIZE).try_for_each(|payload| self.packet(client, side, payload))?;
            self.packet(client, 1 - side, &[])?;
        }
        Ok(())
    }

    fn packet(&mut self, client: usize, side: usize, payload: &[u8]) -> io::Result<()> {
        let (hosts, ports) = ([[10, 0, 0, 1], [10, 0, 0, 2]], [40_000 + client as u16, 9092]);
        let sequences = &mut self.sequences[client];
        let packet = [
            &b"\x02\0\0\0\0\x01\x02\0\0\0\0\x02\x08\0\x45\0"[..],
            &(40 + payload.len() as u16).to_be_bytes(),
            &[0, 0, 0x40, 0, 64, 6, 0, 0],
            &[hosts[side], hosts[1 - side]].concat(),
            &[ports[side], ports[1 - side]].map(u16::to_be_bytes).concat(),
            &[sequences[side], sequences[1 - side]].map(u32::to_be_bytes).concat(),
            &[0x50, 0x10, 0xff, 0xff, 0, 0, 0, 0],
            payload,
        ]
        .concat();
        sequences[side] += payload.len() as u32;
        // Ten bytes a microsecond.
        let (time, length) = ((self.size / 10) as u32, packet.len() as u32);
        let header = [1_700_000_000 + time / 1_000_000, time % 1_000_000, length, length];
        self.file.write_all(&header.map(u32::to_le_bytes).concat())?;
        self.size += 16 + u64::from(length);
        self.file.write_all(&packet)
    }
}
