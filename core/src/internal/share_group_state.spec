// `__share_group_state`.
// The notation is in `message_spec/parse.rs`.

ShareSnapshotKey 0 0
 groupId string
 topicId uuid
 partition int32

ShareSnapshotValue 0 0 flexible 0
 snapshotEpoch int32
 stateEpoch int32
 leaderEpoch int32
 startOffset int64
 deliveryCompleteCount int32 #0 =-1
 createTimestamp int64 @time
 writeTimestamp int64 @time
 stateBatches []{}
  firstOffset int64
  lastOffset int64
  deliveryState int8
  deliveryCount int16

// As the early access of 4.0 wrote it.
ShareSnapshotValue 0 0 flexible 0
 snapshotEpoch uint16
 stateEpoch int32
 leaderEpoch int32
 startOffset int64
 stateBatches []{}
  firstOffset int64
  lastOffset int64
  deliveryState int8
  deliveryCount int16

ShareUpdateKey 1 0
 groupId string
 topicId uuid
 partition int32

ShareUpdateValue 1 0 flexible 0
 snapshotEpoch int32
 leaderEpoch int32
 startOffset int64
 deliveryCompleteCount int32 #0 =-1
 stateBatches []{}
  firstOffset int64
  lastOffset int64
  deliveryState int8
  deliveryCount int16

// As the early access of 4.0 wrote it.
ShareUpdateValue 1 0 flexible 0
 snapshotEpoch uint16
 leaderEpoch int32
 startOffset int64
 stateBatches []{}
  firstOffset int64
  lastOffset int64
  deliveryState int8
  deliveryCount int16
