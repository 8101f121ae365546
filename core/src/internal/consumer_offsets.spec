// `__consumer_offsets`.
// The notation is in `message_spec/parse.rs`.

OffsetCommitKey 1 0
 group string
 topic string
 partition int32

OffsetCommitValue 1 0-4 flexible 4
 offset int64
 leaderEpoch int32 3+ =-1
 metadata string
 commitTimestamp int64 @time
 expireTimestamp int64 1 =-1 @time
 topicId uuid 4+ #0

GroupMetadataKey 2 0
 group string

GroupMetadataValue 2 0-4 flexible 4
 protocolType string @protocol-type
 generation int32
 protocol string ?
 leader string ?
 currentStateTimestamp int64 2+ =-1 @time
 members []{}
  memberId string
  groupInstanceId string 3+ ? =null
  clientId string
  clientHost string
  rebalanceTimeout int32 1+ =-1
  sessionTimeout int32
  subscription bytes @subscription
  assignment bytes @assignment

ConsumerGroupMetadataKey 3 0
 groupId string

ConsumerGroupMetadataValue 3 0 flexible 0
 epoch int32
 metadataHash int64 #0

ConsumerGroupPartitionMetadataKey 4 0
 groupId string

ConsumerGroupPartitionMetadataValue 4 0 flexible 0
 topics []{}
  topicId uuid
  topicName string
  numPartitions int32
  partitionMetadata []{}
   partition int32
   racks []string

ConsumerGroupMemberMetadataKey 5 0
 groupId string
 memberId string

ConsumerGroupMemberMetadataValue 5 0 flexible 0
 instanceId string ?
 rackId string ?
 clientId string
 clientHost string
 subscribedTopicNames []string
 subscribedTopicRegex string ?
 rebalanceTimeoutMs int32 =-1
 serverAssignor string ?
 classicMemberMetadata {} ? #0
  sessionTimeoutMs int32
  supportedProtocols []{}
   name string
   metadata bytes @subscription

ConsumerGroupTargetAssignmentMetadataKey 6 0
 groupId string

ConsumerGroupTargetAssignmentMetadataValue 6 0 flexible 0
 assignmentEpoch int32
 assignmentTimestamp int64 #0 @time

ConsumerGroupTargetAssignmentMemberKey 7 0
 groupId string
 memberId string

ConsumerGroupTargetAssignmentMemberValue 7 0 flexible 0
 topicPartitions []{}
  topicId uuid
  partitions []int32

ConsumerGroupCurrentMemberAssignmentKey 8 0
 groupId string
 memberId string

ConsumerGroupCurrentMemberAssignmentValue 8 0 flexible 0
 memberEpoch int32
 previousMemberEpoch int32
 state int8
 assignedPartitions []{}
  topicId uuid
  partitions []int32
  assignmentEpochs []int32 ? #0
 partitionsPendingRevocation []{}
  topicId uuid
  partitions []int32
  assignmentEpochs []int32 ? #0

ShareGroupPartitionMetadataKey 9 0
 groupId string

ShareGroupPartitionMetadataValue 9 0 flexible 0
 topics []{}
  topicId uuid
  topicName string
  numPartitions int32
  partitionMetadata []{}
   partition int32
   racks []string

ShareGroupMemberMetadataKey 10 0
 groupId string
 memberId string

ShareGroupMemberMetadataValue 10 0 flexible 0
 rackId string ?
 clientId string
 clientHost string
 subscribedTopicNames []string

ShareGroupMetadataKey 11 0
 groupId string

ShareGroupMetadataValue 11 0 flexible 0
 epoch int32
 metadataHash int64

// As the early access of 4.0 wrote it.
ShareGroupMetadataValue 11 0 flexible 0
 epoch int32

ShareGroupTargetAssignmentMetadataKey 12 0
 groupId string

ShareGroupTargetAssignmentMetadataValue 12 0 flexible 0
 assignmentEpoch int32
 assignmentTimestamp int64 #0 @time

ShareGroupTargetAssignmentMemberKey 13 0
 groupId string
 memberId string

ShareGroupTargetAssignmentMemberValue 13 0 flexible 0
 topicPartitions []{}
  topicId uuid
  partitions []int32

ShareGroupCurrentMemberAssignmentKey 14 0
 groupId string
 memberId string

ShareGroupCurrentMemberAssignmentValue 14 0 flexible 0
 memberEpoch int32
 previousMemberEpoch int32
 state int8
 assignedPartitions []{}
  topicId uuid
  partitions []int32

ShareGroupStatePartitionMetadataKey 15 0
 groupId string

ShareGroupStatePartitionMetadataValue 15 0 flexible 0
 initializingTopics []{}
  topicId uuid
  topicName string
  partitions []int32
 initializedTopics []{}
  topicId uuid
  topicName string
  partitions []int32
 deletingTopics []{}
  topicId uuid
  topicName string

// As the early access of 4.0 wrote it.
ShareGroupStatePartitionMetadataValue 15 0 flexible 0
 initializedTopics []{}
  topicId uuid
  topicName string
  partitions []int32
 deletingTopics []{}
  topicId uuid
  topicName string

ConsumerGroupRegularExpressionKey 16 0
 groupId string
 regularExpression string

ConsumerGroupRegularExpressionValue 16 0 flexible 0
 topics []string
 version int64
 timestamp int64 @time

StreamsGroupMetadataKey 17 0
 groupId string

StreamsGroupMetadataValue 17 0 flexible 0
 epoch int32
 metadataHash int64
 validatedTopologyEpoch int32 #0 =-1
 lastAssignmentConfigs []{} ? #1
  key string
  value string
 storedDescriptionTopologyEpoch int32 #2 =-1
 failedDescriptionTopologyEpoch int32 #3 =-1

StreamsGroupMemberMetadataKey 19 0
 groupId string
 memberId string

StreamsGroupMemberMetadataValue 19 0 flexible 0
 instanceId string ?
 rackId string ?
 clientId string
 clientHost string
 rebalanceTimeoutMs int32 =-1
 topologyEpoch int32
 processId string
 userEndpoint {} ? =null
  host string
  port uint16
 clientTags []{}
  key string
  value string

StreamsGroupTargetAssignmentMetadataKey 20 0
 groupId string

StreamsGroupTargetAssignmentMetadataValue 20 0 flexible 0
 assignmentEpoch int32
 assignmentTimestamp int64 #0 @time

StreamsGroupTargetAssignmentMemberKey 21 0
 groupId string
 memberId string

StreamsGroupTargetAssignmentMemberValue 21 0 flexible 0
 activeTasks []{}
  subtopologyId string
  partitions []int32
 standbyTasks []{}
  subtopologyId string
  partitions []int32
 warmupTasks []{}
  subtopologyId string
  partitions []int32

StreamsGroupCurrentMemberAssignmentKey 22 0
 groupId string
 memberId string

StreamsGroupCurrentMemberAssignmentValue 22 0 flexible 0
 memberEpoch int32
 previousMemberEpoch int32
 state int8
 activeTasks []{}
  subtopologyId string
  partitions []int32
  assignmentEpochs []int32 ? #0
 standbyTasks []{}
  subtopologyId string
  partitions []int32
  assignmentEpochs []int32 ? #0
 warmupTasks []{}
  subtopologyId string
  partitions []int32
  assignmentEpochs []int32 ? #0
 activeTasksPendingRevocation []{}
  subtopologyId string
  partitions []int32
  assignmentEpochs []int32 ? #0
 standbyTasksPendingRevocation []{}
  subtopologyId string
  partitions []int32
  assignmentEpochs []int32 ? #0
 warmupTasksPendingRevocation []{}
  subtopologyId string
  partitions []int32
  assignmentEpochs []int32 ? #0

StreamsGroupTopologyKey 23 0
 groupId string

StreamsGroupTopologyValue 23 0 flexible 0
 epoch int32
 subtopologies []{}
  subtopologyId string
  sourceTopics []string
  sourceTopicRegex []string
  stateChangelogTopics []{}
   name string
   partitions int32
   replicationFactor int16
   topicConfigs []{}
    key string
    value string
  repartitionSinkTopics []string
  repartitionSourceTopics []{}
   name string
   partitions int32
   replicationFactor int16
   topicConfigs []{}
    key string
    value string
  copartitionGroups []{}
   sourceTopics []int16
   sourceTopicRegex []int16
   repartitionSourceTopics []int16
