// MirrorMaker 2's topics. Their keys have no record type, so the number only pairs a key with its
// value. The notation is in `message_spec/parse.rs`.

HeartbeatKey 0 0
 sourceClusterAlias string
 targetClusterAlias string

HeartbeatValue 0 0
 timestamp int64 @time

CheckpointKey 1 0
 group string
 topic string
 partition int32

CheckpointValue 1 0
 upstreamOffset int64
 downstreamOffset int64
 metadata string

OffsetSyncKey 2 0
 topic string
 partition int32

OffsetSyncValue 2 0
 upstreamOffset int64
 downstreamOffset int64
