//! Reads Kafka's bytes without a broker: segments, partitions, captures and payloads.
//!
//! ```no_run
//! for record in recordscope::open("orders-0")?.records() {
//!     let record = record?;
//!     println!("{:?} {:?}", record.offset(), record.value());
//! }
//! # Ok::<(), recordscope::Error>(())
//! ```
//!
//! [`Input`] has a method for each command of the `recordscope` program, which this crate also holds.

mod args;
mod commands;
mod console;
mod decoding;
mod destination;
mod failure;
mod show;

use std::ffi::OsString;
use std::path::Path;

use clap::{CommandFactory, Parser};
pub use recordscope_core::api::{
    Answer, BytesOptions, Choice, CompatOptions, CompatReport, ConvertOptions, CountOptions,
    CountReport, CountedGroup, CutOptions, DecodeOptions, EpochsOptions, Error, Explained, Filter,
    GroupsOptions, Inspected, Isolation, OffsetsOptions, OffsetsReport, OpenOptions, Place, Record,
    Records, ReframeOptions, RequestOptions, Run, SalvageOptions, Tone, Verdict, VerifyOptions,
    View,
};
pub use recordscope_core::finding::{Code, Finding};
pub use recordscope_core::payload::Part;
pub use recordscope_core::record::Transaction;
use recordscope_core::text::{Spelling, adopt_zone};
use recordscope_native::Opener;
pub use recordscope_native::{Input, SchemaSources};

use commands::Cli;
use console::Console;

/// Opens a segment, a partition's folder, a log directory, an archive or a capture. Its content
/// tells which; only its start is read now.
pub fn open(path: impl AsRef<Path>) -> Result<Input, Error> {
    open_with(path, &OpenOptions::default())
}

/// Like [`open`], with schemas or other options.
pub fn open_with(path: impl AsRef<Path>, options: &OpenOptions) -> Result<Input, Error> {
    Opener::default().open(path.as_ref(), options)
}

/// Runs the command line. `args` starts with the program's name.
///
/// Returns the exit status: 0 for fine or only warnings, 1 for an error in the data or a refusal,
/// 2 for wrong usage or an input or output that cannot be used.
#[doc(hidden)]
pub fn run(args: impl IntoIterator<Item = OsString>) -> u8 {
    Spelling::CommandLine.adopt();
    let args = with_default_command(args.into_iter().collect());
    // Times are read as their flags are parsed, so a zone takes a second parse.
    let in_zone = |cli: Cli| match cli.tz.clone().map(adopt_zone) {
        Some(()) => Cli::try_parse_from(&args),
        None => Ok(cli),
    };
    let cli = match Cli::try_parse_from(&args).and_then(in_zone) {
        Ok(cli) => cli,
        Err(usage) => {
            let _ = usage.print();
            return if usage.use_stderr() { 2 } else { 0 };
        }
    };
    let mut console = Console::new();
    let result = cli.command.run(&mut console);
    console.finish(result)
}

/// Turns `recordscope INPUT` into `recordscope inspect INPUT`.
fn with_default_command(mut args: Vec<OsString>) -> Vec<OsString> {
    // The one flag that may come before a command.
    let at = match args.get(1).and_then(|it| it.to_str()) {
        Some("--tz") => 3,
        flag => 1 + usize::from(flag.is_some_and(|it| it.starts_with("--tz="))),
    };
    let Some(first) = args.get(at) else { return args };
    let is_command = Cli::command().find_subcommand(first).is_some();
    let is_builtin = ["help", "-h", "--help", "-V", "--version"].iter().any(|word| first == word);
    // A bare word before another argument is a mistyped command, for which clap has suggestions.
    let is_word = first.to_str().is_some_and(|word| word.chars().all(char::is_alphabetic))
        && !Path::new(first).exists();
    let is_mistyped = is_word
        && args
            .get(at + 1)
            .is_some_and(|second| second == "-" || !second.as_encoded_bytes().starts_with(b"-"));
    if !(is_command || is_builtin || is_mistyped) {
        args.insert(1, "inspect".into());
    }
    args
}
