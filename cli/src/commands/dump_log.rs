use std::path::Path;

use clap::Args;
use recordscope_core::api::{DumpOptions, dump_log};
use recordscope_core::ops::dump_log::DecoderClass;
use recordscope_native::Opener;

use crate::console::Console;
use crate::failure::Failure;

const STRING_DECODER: &str = "org.apache.kafka.tools.api.StringDecoder";

/// Print what kafka-dump-log.sh 3.8 prints, given its flags
#[derive(Args, Debug)]
#[command(version, args_override_self = true)]
#[command(
    after_help = "Example:\n  recordscope dump-log --files orders-0/00000000000000000000.log --print-data-log"
)]
pub(crate) struct DumpLog {
    /// Segments, indexes, producer snapshots and KRaft snapshots, with commas between them
    #[arg(long, value_name = "FILE,...")]
    files: String,

    /// Print a line for each record
    #[arg(long)]
    deep_iteration: bool,

    /// Print keys and values too; any decoder turns this on
    #[arg(long)]
    print_data_log: bool,

    /// Leave out each record's offset, sizes and header names
    #[arg(long)]
    skip_record_metadata: bool,

    /// Only the batches within this many bytes of each segment
    #[arg(long, value_name = "SIZE")]
    max_bytes: Option<u64>,

    /// Check the entries of indexes against the segment, and print none
    #[arg(long)]
    verify_index_only: bool,

    /// Only check the first and last entry of indexes, and their length
    #[arg(long)]
    index_sanity_check: bool,

    /// Accepted, and not needed: an index may point at a batch of any size
    #[arg(long = "max-message-size", value_name = "SIZE")]
    _max_message_size: Option<u32>,

    /// Decode __consumer_offsets
    #[arg(long, help_heading = "Decoders")]
    offsets_decoder: bool,

    /// Decode __transaction_state
    #[arg(long, help_heading = "Decoders")]
    transaction_log_decoder: bool,

    /// Decode __cluster_metadata, secrets included
    #[arg(long, help_heading = "Decoders")]
    cluster_metadata_decoder: bool,

    /// Decode __remote_log_metadata
    #[arg(long, help_heading = "Decoders")]
    remote_log_metadata_decoder: bool,

    /// Decode __share_group_state
    #[arg(long, help_heading = "Decoders")]
    share_group_state_decoder: bool,

    /// StringDecoder, IntegerDecoder, LongDecoder or DefaultDecoder, after org.apache.kafka.tools.api.
    #[arg(long, value_name = "CLASS", help_heading = "Decoders")]
    #[arg(num_args = 0..=1, default_missing_value = STRING_DECODER)]
    key_decoder_class: Option<DecoderClass>,

    /// The same for values
    #[arg(long, value_name = "CLASS", help_heading = "Decoders")]
    #[arg(num_args = 0..=1, default_missing_value = STRING_DECODER)]
    value_decoder_class: Option<DecoderClass>,
}

impl DumpLog {
    pub fn run(self, console: &mut Console) -> Result<(), Failure> {
        let options = DumpOptions { escape: console.look.width.is_some(), ..(&self).into() };
        let open = |path: &str| Opener::default().open_seekable(Path::new(path));
        console.drive(dump_log(&self.files, options, open)?, |console, step| {
            console.write(step.output.output.as_bytes())?;
            console.write_aside(&step.output.errors);
            step.finding.iter().for_each(|finding| console.finding(finding));
            Ok(())
        })
    }
}

impl From<&DumpLog> for DumpOptions {
    fn from(args: &DumpLog) -> Self {
        Self {
            deep_iteration: args.deep_iteration,
            print_data_log: args.print_data_log,
            offsets_decoder: args.offsets_decoder,
            transaction_log_decoder: args.transaction_log_decoder,
            cluster_metadata_decoder: args.cluster_metadata_decoder,
            remote_log_metadata_decoder: args.remote_log_metadata_decoder,
            share_group_state_decoder: args.share_group_state_decoder,
            key_decoder_class: args.key_decoder_class,
            value_decoder_class: args.value_decoder_class,
            skip_record_metadata: args.skip_record_metadata,
            max_bytes: args.max_bytes,
            verify_index_only: args.verify_index_only,
            index_sanity_check: args.index_sanity_check,
            escape: false,
        }
    }
}
