use std::path::Path;

use clap::Args;
use recordscope_core::ops::dump_log::{DecoderClass, DecoderFlags, Decoders, Dump, DumpOptions};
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
        let mut options = DumpOptions::default();
        (options.deep_iteration, options.decoders) = (self.deep_iteration, self.decoders());
        options.skip_record_metadata = self.skip_record_metadata;
        // The tool's default, which stands for no limit.
        options.max_bytes = self.max_bytes.filter(|&limit| limit != i32::MAX as u64);
        options.verify_index_only = self.verify_index_only;
        options.index_sanity_check = self.index_sanity_check;
        options.escape = console.look.width.is_some();

        let open = |path: &str| Opener::default().open_seekable(Path::new(path));
        for printed in Dump::new(&self.files, options, open) {
            let printed = printed?;
            console.write(printed.output.as_bytes())?;
            console.write_aside(&printed.errors);
            printed.finding.iter().for_each(|finding| console.finding(finding));
        }
        Ok(())
    }

    fn decoders(&self) -> Option<Decoders> {
        let mut flags = DecoderFlags::default();
        (flags.offsets_decoder, flags.print_data_log) = (self.offsets_decoder, self.print_data_log);
        flags.transaction_log_decoder = self.transaction_log_decoder;
        flags.cluster_metadata_decoder = self.cluster_metadata_decoder;
        flags.key_decoder_class = self.key_decoder_class;
        flags.value_decoder_class = self.value_decoder_class;
        flags.choose()
    }
}
