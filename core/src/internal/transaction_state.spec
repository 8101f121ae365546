// `__transaction_state`.
// The notation is in `message_spec/parse.rs`.

TransactionLogKey 0 0
 transactionalId string

TransactionLogValue 0 0-1 flexible 1
 producerId int64
 previousProducerId int64 1+ #0 =-1
 nextProducerId int64 1+ #1 =-1
 producerEpoch int16
 nextProducerEpoch int16 1+ #3 =-1
 transactionTimeoutMs int32
 transactionStatus int8 :Empty,Ongoing,PrepareCommit,PrepareAbort,CompleteCommit,CompleteAbort,Dead,PrepareEpochFence
 transactionPartitions []{} ?
  topic string
  partitionIds []int32
 transactionLastUpdateTimestampMs int64 @time
 transactionStartTimestampMs int64 @time
 clientTransactionVersion int16 1+ #2
