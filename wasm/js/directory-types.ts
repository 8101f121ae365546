/** What is said about a broker's files. Fields are named as in the command line's JSON. */

import type { Watched } from "./log.js";
import type { Finding } from "./types.js";

export interface PartitionSummary {
  topic: string | null;
  partition: number | null;
  /** Its path within the input; empty if it is the input. */
  folder: string;
  log_start_offset: bigint;
  /** From its checkpoint, which may be stale. */
  high_watermark: bigint | null;
  log_end_offset: bigint;
  segments: number;
  size: number;
  /** The files in it that a broker would not load. */
  leftovers: string[];
}

export interface VerifyOptions extends Watched<VerifyReport> {
  /** The `node.id` or `broker.id` in the broker's configuration. */
  nodeId?: number;
}

export interface VerifyReport {
  directories: number;
  partitions: number;
  segments: number;
  batches: number;
  records: number;
  size: number;
  leftovers: number;
  /** These count the findings that are not listed, too. */
  errors: number;
  warnings: number;
  findings: Finding[];
}

export interface GroupsOptions {
  /** Only these groups. */
  groups?: readonly string[];
  topic?: string;
  /** Read only the end of each partition, so there is no lag in records or in time. */
  quick?: boolean;
  /** List every commit and rebalance. */
  history?: boolean;
}

export interface GroupsReport {
  summary: string;
  groups: ConsumerGroup[];
  offsets: GroupOffset[];
  history: GroupEvent[];
  findings: Finding[];
}

export interface ConsumerGroup {
  group: string;
  protocol: "classic" | "consumer" | "share" | "streams" | "file";
  state: string | null;
  generation: number | null;
  assignor: string | null;
  members: GroupMember[];
}

export interface GroupMember {
  member_id: string;
  group_instance_id: string | null;
  client_id: string;
  host: string;
  session_timeout_ms: number | null;
  rebalance_timeout_ms: number | null;
  assignment: [topic: string, partition: number][];
  revoking: [topic: string, partition: number][];
}

/** A line of `groups --json`. */
export interface GroupOffset {
  group: string;
  topic: string;
  partition: number;
  offset: bigint | null;
  log_end_offset: bigint | null;
  /** Null for a partition that the input does not hold. */
  lag: number | null;
  owner: string | null;
  state: string | null;
  log_start_offset: bigint | null;
  /** The records that are left to read: no markers, and none aborted, compacted or deleted. */
  lag_records: number | null;
  lag_ms: number | null;
  commit_timestamp: bigint | null;
  leader_epoch: number | null;
  metadata: string | null;
  /** Committed in a transaction that is still open. */
  pending_offset: bigint | null;
  last_rewind: { from: bigint; to: bigint; timestamp: bigint | null } | null;
  /** What a consumer does next, if the offset is missing or out of range. */
  reset: OffsetReset | null;
}

export interface OffsetReset {
  reason: "no-commit" | "before-start" | "after-end";
  deleted_offsets: number;
  earliest: bigint;
  latest: bigint;
  skipped_records: number | null;
  none: string;
  message: string;
}

/** The further fields depend on `event`. */
export interface GroupEvent {
  group: string;
  timestamp: bigint | null;
  event: "commit" | "offset-deleted" | "rebalance" | "group-deleted";
  message: string;
  [field: string]: unknown;
}

/** Some records. */
export interface Affected {
  records: number;
  first_offset: bigint | null;
  last_offset: bigint | null;
}

export interface Replica {
  log_start_offset: bigint;
  high_watermark: bigint | null;
  log_end_offset: bigint;
  leader_epoch: number | null;
  /** What it has and the other lacks, in the offsets that both cover. */
  only_here: Affected;
}

export interface DiffReport {
  /** How the follower stands to the leader; `unrelated` if they have no offset in common. */
  relation: "same" | "behind" | "ahead" | "diverged" | "unrelated";
  first_difference: bigint | null;
  /** Where the follower's log ends once it has truncated; null if it will not. */
  truncate_to: bigint | null;
  topic: string | null;
  partition: number | null;
  summary: string;
  leader: Replica;
  follower: Replica;
  different: Affected;
  /** How the follower gets to `truncate_to`. */
  rounds: {
    follower_epoch: number;
    leader_epoch: number;
    end_offset: bigint;
    truncate_to: bigint;
  }[];
  lost: Affected;
  /** What truncating to the high watermark alone would do. */
  by_high_watermark: {
    truncate_to: bigint;
    lost: Affected;
    lost_though_shared: Affected;
    left_different: Affected;
  } | null;
  findings: Finding[];
}

export type OffsetRun = [first: bigint, last: bigint];

export interface SalvageReport {
  kept: OffsetRun[];
  lost: OffsetRun[];
  /** Whether damage at either end may have held more offsets than `lost` has. */
  may_have_lost_more: boolean;
  batches: number;
  records: number;
  size: number;
  /** Where a broker's own recovery would cut, and the intact batches that would go too. */
  recovery: {
    file: string | null;
    position: number;
    offsets: OffsetRun | null;
    batches: number;
    records: number;
    size: number;
  } | null;
  files: string[];
  /** Whether there was nothing to write. The last finding says why. */
  refused: boolean;
  findings: Finding[];
}
