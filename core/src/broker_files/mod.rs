//! The files that a broker keeps beside its segments: one module for each format.

mod checkpoint;
mod error;
mod index;
mod index_check;
mod lost_offsets;
mod meta_properties;
mod names;
mod ownership;
mod partition_metadata;
mod producer_snapshot;
mod quorum_state;
mod roles;
mod text_lines;
mod transaction_index;

pub(crate) use checkpoint::{
    EpochEntry, OffsetCheckpointEntry, read_epoch_checkpoint, read_offset_checkpoint,
    write_epoch_checkpoint,
};
pub(crate) use error::{FileError, RESTORE_EPOCHS};
pub(crate) use index::{Entry, Index, OffsetEntry, TimeEntry, read_entries, used_slots};
pub(crate) use index_check::{bad_index, check_index, in_active_index};
pub(crate) use lost_offsets::LostOffsets;
pub(crate) use meta_properties::MetaProperties;
pub(crate) use names::{FileKind, FileName, FolderName};
pub use ownership::BrokerFolder;
pub(crate) use ownership::marks_log_directory;
pub(crate) use partition_metadata::read_topic_id;
pub(crate) use producer_snapshot::{
    ProducerEntry, ProducerSnapshot, empty_producer_snapshot, read_producer_snapshot,
};
pub(crate) use quorum_state::QuorumState;
pub(crate) use roles::is_offset_file;
pub use roles::{
    files_beside, is_brokers_file, is_live_folder, is_segment_file, segment_base_offset,
};
pub(crate) use text_lines::lines;
pub(crate) use transaction_index::AbortedEntry;
