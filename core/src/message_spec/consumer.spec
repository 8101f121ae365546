// What a classic group's consumers put in the bytes that the coordinator passes on.
// The notation is in `message_spec/parse.rs`.

ConsumerProtocolSubscription 0 0-3
 topics []string
 userData bytes ? =null
 ownedPartitions []{} 1+
  topic string
  partitions []int32
 generationId int32 2+ =-1
 rackId string 3+ ? =null

ConsumerProtocolAssignment 1 0-3
 assignedPartitions []{}
  topic string
  partitions []int32
 userData bytes ? =null
