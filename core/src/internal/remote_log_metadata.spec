// `__remote_log_metadata`.
// The notation is in `message_spec/parse.rs`.

RemoteLogSegmentMetadataRecord 0 0 flexible 0
 remoteLogSegmentId {}
  topicIdPartition {}
   name string
   id uuid
   partition int32
  id uuid
 startOffset int64
 endOffset int64
 brokerId int32
 maxTimestampMs int64 @time
 eventTimestampMs int64 @time
 segmentLeaderEpochs []{}
  leaderEpoch int32
  offset int64
 segmentSizeInBytes int32
 customMetadata bytes ? =null
 remoteLogSegmentState int8 :COPY_SEGMENT_STARTED,COPY_SEGMENT_FINISHED,DELETE_SEGMENT_STARTED,DELETE_SEGMENT_FINISHED
 txnIndexEmpty bool #0

RemoteLogSegmentMetadataUpdateRecord 1 0 flexible 0
 remoteLogSegmentId {}
  topicIdPartition {}
   name string
   id uuid
   partition int32
  id uuid
 brokerId int32
 eventTimestampMs int64 @time
 customMetadata bytes ? =null
 remoteLogSegmentState int8 :COPY_SEGMENT_STARTED,COPY_SEGMENT_FINISHED,DELETE_SEGMENT_STARTED,DELETE_SEGMENT_FINISHED

RemotePartitionDeleteMetadataRecord 2 0 flexible 0
 topicIdPartition {}
  name string
  id uuid
  partition int32
 brokerId int32
 eventTimestampMs int64 @time
 remotePartitionDeleteState int8 :DELETE_PARTITION_MARKED,DELETE_PARTITION_STARTED,DELETE_PARTITION_FINISHED

RemoteLogSegmentMetadataSnapshotRecord 3 0 flexible 0
 segmentId uuid
 startOffset int64
 endOffset int64
 brokerId int32
 maxTimestampMs int64 @time
 eventTimestampMs int64 @time
 segmentLeaderEpochs []{}
  leaderEpoch int32
  offset int64
 segmentSizeInBytes int32
 customMetadata bytes ? =null
 remoteLogSegmentState int8 :COPY_SEGMENT_STARTED,COPY_SEGMENT_FINISHED,DELETE_SEGMENT_STARTED,DELETE_SEGMENT_FINISHED
 txnIndexEmpty bool #0
