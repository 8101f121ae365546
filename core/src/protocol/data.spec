// Headers, and the calls that move or locate records.
// The notation is in `message_spec/parse.rs`.

RequestHeader -1 0-2 flexible 2
 requestApiKey int16 @api-key
 requestApiVersion int16
 correlationId int32
 clientId string16 1+ ? @client-id

ResponseHeader -1 0-1 flexible 1
 correlationId int32

ProduceRequest 0 0-13 flexible 9
 transactionalId string 3+ ? =null
 acks int16
 timeoutMs int32
 topicData []{}
  name string 0-12 @topic
  topicId uuid 13+ @topic-id
  partitionData []{}
   index int32 @partition
   records records ? @records

ProduceResponse 0 0-13 flexible 9
 responses []{}
  name string 0-12 @topic
  topicId uuid 13+ @topic-id
  partitionResponses []{}
   index int32 @partition
   errorCode int16 @error
   baseOffset int64
   logAppendTimeMs int64 2+ =-1 @time
   logStartOffset int64 5+ =-1
   recordErrors []{} 8+
    batchIndex int32
    batchIndexErrorMessage string ? =null
   errorMessage string 8+ ? =null
   currentLeader {} 10+ #0
    leaderId int32 =-1
    leaderEpoch int32 =-1
 throttleTimeMs int32 1+
 nodeEndpoints []{} 10+ #0
  nodeId int32
  host string
  port int32
  rack string ? =null

FetchRequest 1 0-18 flexible 12
 clusterId string 12+ ? #0 =null
 replicaId int32 0-14 =-1
 replicaState {} 15+ #1
  replicaId int32 =-1
  replicaEpoch int64 =-1
 maxWaitMs int32
 minBytes int32
 maxBytes int32 3+ =2147483647
 isolationLevel int8 4+
 sessionId int32 7+
 sessionEpoch int32 7+ =-1
 topics []{}
  topic string 0-12 @topic
  topicId uuid 13+ @topic-id
  partitions []{}
   partition int32 @partition
   currentLeaderEpoch int32 9+ =-1
   fetchOffset int64
   lastFetchedEpoch int32 12+ =-1
   logStartOffset int64 5+ =-1
   partitionMaxBytes int32
   replicaDirectoryId uuid 17+ #0
   highWatermark int64 18+ #1 =9223372036854775807
 forgottenTopicsData []{} 7+
  topic string 7-12 @topic
  topicId uuid 13+ @topic-id
  partitions []int32
 rackId string 11+

FetchResponse 1 0-18 flexible 12
 throttleTimeMs int32 1+
 errorCode int16 7+ @error
 sessionId int32 7+
 responses []{}
  topic string 0-12 @topic
  topicId uuid 13+ @topic-id
  partitions []{}
   partitionIndex int32 @partition
   errorCode int16 @error
   highWatermark int64
   lastStableOffset int64 4+ =-1
   logStartOffset int64 5+ =-1
   divergingEpoch {} 12+ #0
    epoch int32 =-1
    endOffset int64 =-1
   currentLeader {} 12+ #1
    leaderId int32 =-1
    leaderEpoch int32 =-1
   snapshotId {} 12+ #2
    endOffset int64 =-1
    epoch int32 =-1
   abortedTransactions []{} 4+ ?
    producerId int64
    firstOffset int64
   preferredReadReplica int32 11+ =-1
   records records ? @records
 nodeEndpoints []{} 16+ #0
  nodeId int32
  host string
  port int32
  rack string ? =null

ListOffsetsRequest 2 0-11 flexible 6
 replicaId int32
 isolationLevel int8 2+
 topics []{}
  name string @topic
  partitions []{}
   partitionIndex int32 @partition
   currentLeaderEpoch int32 4+ =-1
   timestamp int64 @time
   maxNumOffsets int32 0 =1
 timeoutMs int32 10+

ListOffsetsResponse 2 0-11 flexible 6
 throttleTimeMs int32 2+
 topics []{}
  name string @topic
  partitions []{}
   partitionIndex int32 @partition
   errorCode int16 @error
   oldStyleOffsets []int64 0
   timestamp int64 1+ =-1 @time
   offset int64 1+ =-1
   leaderEpoch int32 4+ =-1

MetadataRequest 3 0-13 flexible 9
 topics []{} ?1+
  topicId uuid 10+ @topic-id
  name string ?10+ @topic
 allowAutoTopicCreation bool 4+ =true
 includeClusterAuthorizedOperations bool 8-10
 includeTopicAuthorizedOperations bool 8+

MetadataResponse 3 0-13 flexible 9
 throttleTimeMs int32 3+
 brokers []{}
  nodeId int32
  host string
  port int32
  rack string 1+ ? =null
 clusterId string 2+ ? =null
 controllerId int32 1+ =-1
 topics []{}
  errorCode int16 @error
  name string ?12+ @topic
  topicId uuid 10+ @topic-id
  isInternal bool 1+
  partitions []{}
   errorCode int16 @error
   partitionIndex int32 @partition
   leaderId int32
   leaderEpoch int32 7+ =-1
   replicaNodes []int32
   isrNodes []int32
   offlineReplicas []int32 5+
  topicAuthorizedOperations int32 8+ =-2147483648
 clusterAuthorizedOperations int32 8-10 =-2147483648
 errorCode int16 13+ @error

SaslHandshakeRequest 17 0-1
 mechanism string

SaslHandshakeResponse 17 0-1
 errorCode int16 @error
 mechanisms []string

ApiVersionsRequest 18 0-5 flexible 3
 clientSoftwareName string 3+
 clientSoftwareVersion string 3+
 clusterId string 5+ ? =null
 nodeId int32 5+ =-1

ApiVersionsResponse 18 0-5 flexible 3
 errorCode int16 @error
 apiKeys []{}
  apiKey int16 @api-key
  minVersion int16
  maxVersion int16
 throttleTimeMs int32 1+
 supportedFeatures []{} 3+ #0
  name string
  minVersion int16
  maxVersion int16
 finalizedFeaturesEpoch int64 3+ #1 =-1
 finalizedFeatures []{} 3+ #2
  name string
  maxVersionLevel int16
  minVersionLevel int16
 zkMigrationReady bool 3+ #3

InitProducerIdRequest 22 0-6 flexible 2
 transactionalId string ?
 transactionTimeoutMs int32
 producerId int64 3+ =-1
 producerEpoch int16 3+ =-1
 enable2Pc bool 6+
 keepPreparedTxn bool 6+

InitProducerIdResponse 22 0-6 flexible 2
 throttleTimeMs int32
 errorCode int16 @error
 producerId int64 =-1
 producerEpoch int16
 ongoingTxnProducerId int64 6+ =-1
 ongoingTxnProducerEpoch int16 6+ =-1

OffsetForLeaderEpochRequest 23 0-4 flexible 4
 replicaId int32 3+ =-2
 topics []{}
  topic string @topic
  partitions []{}
   partition int32 @partition
   currentLeaderEpoch int32 2+ =-1
   leaderEpoch int32

OffsetForLeaderEpochResponse 23 0-4 flexible 4
 throttleTimeMs int32 2+
 topics []{}
  topic string @topic
  partitions []{}
   errorCode int16 @error
   partition int32 @partition
   leaderEpoch int32 1+ =-1
   endOffset int64 =-1

AddPartitionsToTxnRequest 24 0-5 flexible 3
 transactions []{} 4+
  transactionalId string
  producerId int64
  producerEpoch int16
  verifyOnly bool
  topics []{}
   name string @topic
   partitions []int32
 v3AndBelowTransactionalId string 0-3
 v3AndBelowProducerId int64 0-3
 v3AndBelowProducerEpoch int16 0-3
 v3AndBelowTopics []{} 0-3
  name string @topic
  partitions []int32

AddPartitionsToTxnResponse 24 0-5 flexible 3
 throttleTimeMs int32
 errorCode int16 4+ @error
 resultsByTransaction []{} 4+
  transactionalId string
  topicResults []{}
   name string @topic
   resultsByPartition []{}
    partitionIndex int32 @partition
    partitionErrorCode int16 @error
 resultsByTopicV3AndBelow []{} 0-3
  name string @topic
  resultsByPartition []{}
   partitionIndex int32 @partition
   partitionErrorCode int16 @error

AddOffsetsToTxnRequest 25 0-4 flexible 3
 transactionalId string
 producerId int64
 producerEpoch int16
 groupId string

AddOffsetsToTxnResponse 25 0-4 flexible 3
 throttleTimeMs int32
 errorCode int16 @error

EndTxnRequest 26 0-5 flexible 3
 transactionalId string
 producerId int64
 producerEpoch int16
 committed bool

EndTxnResponse 26 0-5 flexible 3
 throttleTimeMs int32
 errorCode int16 @error
 producerId int64 5+ =-1
 producerEpoch int16 5+ =-1

WriteTxnMarkersRequest 27 0-2 flexible 1
 markers []{}
  producerId int64
  producerEpoch int16
  transactionResult bool
  topics []{}
   name string @topic
   partitionIndexes []int32
  coordinatorEpoch int32
  transactionVersion int8 2+

WriteTxnMarkersResponse 27 0-2 flexible 1
 markers []{}
  producerId int64
  topics []{}
   name string @topic
   partitions []{}
    partitionIndex int32 @partition
    errorCode int16 @error

TxnOffsetCommitRequest 28 0-6 flexible 3
 transactionalId string
 groupId string
 producerId int64
 producerEpoch int16
 generationIdOrMemberEpoch int32 3+ =-1
 memberId string 3+
 groupInstanceId string 3+ ? =null
 topics []{}
  name string 0-5 @topic
  topicId uuid 6+ @topic-id
  partitions []{}
   partitionIndex int32 @partition
   committedOffset int64
   committedLeaderEpoch int32 2+ =-1
   committedMetadata string ?

TxnOffsetCommitResponse 28 0-6 flexible 3
 throttleTimeMs int32
 topics []{}
  name string 0-5 @topic
  topicId uuid 6+ @topic-id
  partitions []{}
   partitionIndex int32 @partition
   errorCode int16 @error

SaslAuthenticateRequest 36 0-2 flexible 2
 authBytes bytes @secret

SaslAuthenticateResponse 36 0-2 flexible 2
 errorCode int16 @error
 errorMessage string ?
 authBytes bytes @secret
 sessionLifetimeMs int64 1+

ShareFetchRequest 78 0-2 flexible 0
 groupId string ? =null
 memberId string ?
 shareSessionEpoch int32
 maxWaitMs int32
 minBytes int32
 maxBytes int32 =2147483647
 maxRecords int32 1+
 batchSize int32 1+
 shareAcquireMode int8 2+
 isRenewAck bool 2+
 topics []{}
  topicId uuid @topic-id
  partitions []{}
   partitionIndex int32 @partition
   partitionMaxBytes int32 0
   acknowledgementBatches []{}
    firstOffset int64
    lastOffset int64
    acknowledgeTypes []int8
 forgottenTopicsData []{}
  topicId uuid @topic-id
  partitions []int32

ShareFetchResponse 78 0-2 flexible 0
 throttleTimeMs int32
 errorCode int16 @error
 errorMessage string ? =null
 acquisitionLockTimeoutMs int32 1+
 responses []{}
  topicId uuid @topic-id
  partitions []{}
   partitionIndex int32 @partition
   errorCode int16 @error
   errorMessage string ? =null
   acknowledgeErrorCode int16 @error
   acknowledgeErrorMessage string ? =null
   currentLeader {}
    leaderId int32
    leaderEpoch int32
   records records ?0 @records
   acquiredRecords []{}
    firstOffset int64
    lastOffset int64
    deliveryCount int16
 nodeEndpoints []{}
  nodeId int32
  host string
  port int32
  rack string ? =null

ShareAcknowledgeRequest 79 0-2 flexible 0
 groupId string ? =null
 memberId string ?
 shareSessionEpoch int32
 isRenewAck bool 2+
 topics []{}
  topicId uuid @topic-id
  partitions []{}
   partitionIndex int32 @partition
   acknowledgementBatches []{}
    firstOffset int64
    lastOffset int64
    acknowledgeTypes []int8

ShareAcknowledgeResponse 79 0-2 flexible 0
 throttleTimeMs int32
 errorCode int16 @error
 errorMessage string ? =null
 acquisitionLockTimeoutMs int32 2+
 responses []{}
  topicId uuid @topic-id
  partitions []{}
   partitionIndex int32 @partition
   errorCode int16 @error
   errorMessage string ? =null
   currentLeader {}
    leaderId int32
    leaderEpoch int32
 nodeEndpoints []{}
  nodeId int32
  host string
  port int32
  rack string ? =null
