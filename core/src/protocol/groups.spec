// The calls of groups.
// The notation is in `message_spec/parse.rs`.

OffsetCommitRequest 8 0-10 flexible 8
 groupId string
 generationIdOrMemberEpoch int32 1+ =-1
 memberId string 1+
 groupInstanceId string 7+ ? =null
 retentionTimeMs int64 2-4 =-1
 topics []{}
  name string 0-9 @topic
  topicId uuid 10+ @topic-id
  partitions []{}
   partitionIndex int32 @partition
   committedOffset int64
   committedLeaderEpoch int32 6+ =-1
   commitTimestamp int64 1 =-1 @time
   committedMetadata string ?

OffsetCommitResponse 8 0-10 flexible 8
 throttleTimeMs int32 3+
 topics []{}
  name string 0-9 @topic
  topicId uuid 10+ @topic-id
  partitions []{}
   partitionIndex int32 @partition
   errorCode int16 @error

OffsetFetchRequest 9 0-10 flexible 6
 groupId string 0-7
 topics []{} 0-7 ?2-7
  name string @topic
  partitionIndexes []int32
 groups []{} 8+
  groupId string
  memberId string 9+ ? =null
  memberEpoch int32 9+ =-1
  topics []{} ?
   name string 8-9 @topic
   topicId uuid 10+ @topic-id
   partitionIndexes []int32
 requireStable bool 7+

OffsetFetchResponse 9 0-10 flexible 6
 throttleTimeMs int32 3+
 topics []{} 0-7
  name string @topic
  partitions []{}
   partitionIndex int32 @partition
   committedOffset int64
   committedLeaderEpoch int32 5-7 =-1
   metadata string ?
   errorCode int16 @error
 errorCode int16 2-7 @error
 groups []{} 8+
  groupId string
  topics []{}
   name string 8-9 @topic
   topicId uuid 10+ @topic-id
   partitions []{}
    partitionIndex int32 @partition
    committedOffset int64
    committedLeaderEpoch int32 =-1
    metadata string ?
    errorCode int16 @error
  errorCode int16 @error

FindCoordinatorRequest 10 0-6 flexible 3
 key string 0-3
 keyType int8 1+
 coordinatorKeys []string 4+

FindCoordinatorResponse 10 0-6 flexible 3
 throttleTimeMs int32 1+
 errorCode int16 0-3 @error
 errorMessage string 1-3 ?
 nodeId int32 0-3
 host string 0-3
 port int32 0-3
 coordinators []{} 4+
  key string
  nodeId int32
  host string
  port int32
  errorCode int16 @error
  errorMessage string ?

JoinGroupRequest 11 0-9 flexible 6
 groupId string
 sessionTimeoutMs int32
 rebalanceTimeoutMs int32 1+ =-1
 memberId string
 groupInstanceId string 5+ ? =null
 protocolType string @protocol-type
 protocols []{}
  name string
  metadata bytes @subscription
 reason string 8+ ? =null

JoinGroupResponse 11 0-9 flexible 6
 throttleTimeMs int32 2+
 errorCode int16 @error
 generationId int32 =-1
 protocolType string 7+ ? =null @protocol-type
 protocolName string ?7+
 leader string
 skipAssignment bool 9+
 memberId string
 members []{}
  memberId string
  groupInstanceId string 5+ ? =null
  metadata bytes @subscription

HeartbeatRequest 12 0-4 flexible 4
 groupId string
 generationId int32
 memberId string
 groupInstanceId string 3+ ? =null

HeartbeatResponse 12 0-4 flexible 4
 throttleTimeMs int32 1+
 errorCode int16 @error

LeaveGroupRequest 13 0-5 flexible 4
 groupId string
 memberId string 0-2
 members []{} 3+
  memberId string
  groupInstanceId string ? =null
  reason string 5+ ? =null

LeaveGroupResponse 13 0-5 flexible 4
 throttleTimeMs int32 1+
 errorCode int16 @error
 members []{} 3+
  memberId string
  groupInstanceId string ?
  errorCode int16 @error

SyncGroupRequest 14 0-5 flexible 4
 groupId string
 generationId int32
 memberId string
 groupInstanceId string 3+ ? =null
 protocolType string 5+ ? =null @protocol-type
 protocolName string 5+ ? =null
 assignments []{}
  memberId string
  assignment bytes @assignment

SyncGroupResponse 14 0-5 flexible 4
 throttleTimeMs int32 1+
 errorCode int16 @error
 protocolType string 5+ ? =null @protocol-type
 protocolName string 5+ ? =null
 assignment bytes @assignment

DescribeGroupsRequest 15 0-6 flexible 5
 groups []string
 includeAuthorizedOperations bool 3+

DescribeGroupsResponse 15 0-6 flexible 5
 throttleTimeMs int32 1+
 groups []{}
  errorCode int16 @error
  errorMessage string 6+ ? =null
  groupId string
  groupState string
  protocolType string @protocol-type
  protocolData string
  members []{}
   memberId string
   groupInstanceId string 4+ ? =null
   clientId string
   clientHost string
   memberMetadata bytes @subscription
   memberAssignment bytes @assignment
  authorizedOperations int32 3+ =-2147483648

ListGroupsRequest 16 0-5 flexible 3
 statesFilter []string 4+
 typesFilter []string 5+

ListGroupsResponse 16 0-5 flexible 3
 throttleTimeMs int32 1+
 errorCode int16 @error
 groups []{}
  groupId string
  protocolType string
  groupState string 4+
  groupType string 5+

DeleteGroupsRequest 42 0-3 flexible 2
 groupsNames []string

DeleteGroupsResponse 42 0-3 flexible 2
 throttleTimeMs int32
 results []{}
  groupId string
  errorCode int16 @error
  errorMessage string 3+ ? =null

OffsetDeleteRequest 47 0
 groupId string
 topics []{}
  name string @topic
  partitions []{}
   partitionIndex int32 @partition

OffsetDeleteResponse 47 0
 errorCode int16 @error
 throttleTimeMs int32
 topics []{}
  name string @topic
  partitions []{}
   partitionIndex int32 @partition
   errorCode int16 @error

ConsumerGroupHeartbeatRequest 68 0-1 flexible 0
 groupId string
 memberId string
 memberEpoch int32
 instanceId string ? =null
 rackId string ? =null
 rebalanceTimeoutMs int32 =-1
 subscribedTopicNames []string ? =null
 subscribedTopicRegex string 1+ ? =null
 serverAssignor string ? =null
 topicPartitions []{} ? =null
  topicId uuid @topic-id
  partitions []int32

ConsumerGroupHeartbeatResponse 68 0-1 flexible 0
 throttleTimeMs int32
 errorCode int16 @error
 errorMessage string ? =null
 memberId string ? =null
 memberEpoch int32
 heartbeatIntervalMs int32
 assignment {} ? =null
  topicPartitions []{}
   topicId uuid @topic-id
   partitions []int32

ConsumerGroupDescribeRequest 69 0-1 flexible 0
 groupIds []string
 includeAuthorizedOperations bool

ConsumerGroupDescribeResponse 69 0-1 flexible 0
 throttleTimeMs int32
 groups []{}
  errorCode int16 @error
  errorMessage string ? =null
  groupId string
  groupState string
  groupEpoch int32
  assignmentEpoch int32
  assignorName string
  members []{}
   memberId string
   instanceId string ? =null
   rackId string ? =null
   memberEpoch int32
   clientId string
   clientHost string
   subscribedTopicNames []string
   subscribedTopicRegex string ? =null
   assignment {}
    topicPartitions []{}
     topicId uuid @topic-id
     topicName string @topic
     partitions []int32
   targetAssignment {}
    topicPartitions []{}
     topicId uuid @topic-id
     topicName string @topic
     partitions []int32
   memberType int8 1+ =-1
  authorizedOperations int32 =-2147483648

ShareGroupHeartbeatRequest 76 0-1 flexible 0
 groupId string
 memberId string
 memberEpoch int32
 rackId string ? =null
 subscribedTopicNames []string ? =null

ShareGroupHeartbeatResponse 76 0-1 flexible 0
 throttleTimeMs int32
 errorCode int16 @error
 errorMessage string ? =null
 memberId string ? =null
 memberEpoch int32
 heartbeatIntervalMs int32
 assignment {} ? =null
  topicPartitions []{}
   topicId uuid @topic-id
   partitions []int32

ShareGroupDescribeRequest 77 0-1 flexible 0
 groupIds []string
 includeAuthorizedOperations bool

ShareGroupDescribeResponse 77 0-1 flexible 0
 throttleTimeMs int32
 groups []{}
  errorCode int16 @error
  errorMessage string ? =null
  groupId string
  groupState string
  groupEpoch int32
  assignmentEpoch int32
  assignorName string
  members []{}
   memberId string
   rackId string ? =null
   memberEpoch int32
   clientId string
   clientHost string
   subscribedTopicNames []string
   assignment {}
    topicPartitions []{}
     topicId uuid @topic-id
     topicName string @topic
     partitions []int32
  authorizedOperations int32 =-2147483648

StreamsGroupHeartbeatRequest 88 0-1 flexible 0
 groupId string
 memberId string
 memberEpoch int32
 endpointInformationEpoch int32
 instanceId string ? =null
 rackId string ? =null
 rebalanceTimeoutMs int32 =-1
 topology {} ? =null
  epoch int32
  subtopologies []{}
   subtopologyId string
   sourceTopics []string
   sourceTopicRegex []string
   stateChangelogTopics []{}
    name string @topic
    partitions int32
    replicationFactor int16
    topicConfigs []{}
     key string
     value string
   repartitionSinkTopics []string
   repartitionSourceTopics []{}
    name string @topic
    partitions int32
    replicationFactor int16
    topicConfigs []{}
     key string
     value string
   copartitionGroups []{}
    sourceTopics []int16
    sourceTopicRegex []int16
    repartitionSourceTopics []int16
 activeTasks []{} ? =null
  subtopologyId string
  partitions []int32
 standbyTasks []{} ? =null
  subtopologyId string
  partitions []int32
 warmupTasks []{} ? =null
  subtopologyId string
  partitions []int32
 processId string ? =null
 userEndpoint {} ? =null
  host string
  port uint16
 clientTags []{} ? =null
  key string
  value string
 taskOffsets []{} ? =null
  subtopologyId string
  partition int32 @partition
  offset int64
 taskEndOffsets []{} ? =null
  subtopologyId string
  partition int32 @partition
  offset int64
 shutdownApplication bool

StreamsGroupHeartbeatResponse 88 0-1 flexible 0
 throttleTimeMs int32
 errorCode int16 @error
 errorMessage string ? =null
 memberId string
 memberEpoch int32
 heartbeatIntervalMs int32
 acceptableRecoveryLagLegacy int32 0
 taskOffsetIntervalMs int32
 acceptableRecoveryLag int64 1+ =-1
 status []{} ?
  statusCode int8
  statusDetail string
 activeTasks []{} ? =null
  subtopologyId string
  partitions []int32
 standbyTasks []{} ? =null
  subtopologyId string
  partitions []int32
 warmupTasks []{} ? =null
  subtopologyId string
  partitions []int32
 topologyDescriptionRequired bool 1+
 endpointInformationEpoch int32
 partitionsByUserEndpoint []{} ? =null
  userEndpoint {}
   host string
   port uint16
  activePartitions []{}
   topic string @topic
   partitions []int32
  standbyPartitions []{}
   topic string @topic
   partitions []int32
