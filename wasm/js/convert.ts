import { fullEngine, withPlainCounts } from "./engine.js";
import { RefusalError } from "./errors.js";
import { FILTER_CHECKS, type Filters, VIEW_CHECKS, type View } from "./filters.js";
import { handlingOf, inputOf, Log, SCAN_CHECKS, type ScanOptions } from "./log.js";
import {
  boolean,
  callback,
  checkOptions,
  int64,
  integer,
  magic,
  offset,
  string,
  time,
} from "./options.js";
import { collect, type OutputOptions } from "./output.js";
import type { Source } from "./recognise.js";
import { passOn } from "./scan.js";
import type { Compression, Finding, Magic } from "./types.js";

interface RewriteOptions extends ScanOptions, OutputOptions {
  /** Told what was written and what was lost, unless the call throws. */
  onReport?: (report: ConvertReport) => void;
  /** Copy passwords and credentials in the cluster's metadata. Without it, they are a refusal. */
  showSecrets?: boolean;
}

export interface ConvertOptions extends RewriteOptions, View {
  /** In a capture, only the calls of this client. `api` selects there too. */
  clientId?: string;
  /** As on a broker, magic 1 leaves magic 0 as it is; magic 2 converts everything. */
  magic?: Magic;
  /** Going down, leave out the records before this offset, but only from uncompressed batches. */
  fetchOffset?: bigint | number;
  /** What becomes of headers below magic 2. The default is `drop`. */
  headers?: "drop" | "refuse";
  /** By default each batch keeps its own. */
  compression?: Compression;
  /** Renumber the records from here, as a broker does on append. */
  assignOffsetsFrom?: bigint | number;
  /** Stamp every batch with this time, as a topic with LogAppendTime does. */
  logAppendTime?: Date | bigint | number;
  /** Stamp every magic 2 batch with this leader epoch. */
  leaderEpoch?: number;
}

export interface CutOptions extends RewriteOptions, Filters {
  /** Fill keys, values and header values with zeros. Their sizes stay. */
  redact?: boolean;
}

export interface ConvertReport {
  batches: number;
  records: number;
  input_size: number;
  output_size: number;
  refused: boolean;
  lost: Lost;
  /** Damage that was skipped, and a warning for each kind of loss. */
  findings: Finding[];
}

/** Counts of what a conversion drops. */
export interface Lost {
  /** By name. */
  headers: Record<string, number>;
  timestamps: number;
  producer_ids: number;
  markers: number;
  /** Records of aborted transactions that now look like any other. */
  aborted_records: number;
  open_transaction_records: number;
  empty_batches: number;
  records_before_fetch_offset: number;
}

const REWRITE_CHECKS = {
  ...SCAN_CHECKS,
  showSecrets: boolean,
  onReport: callback,
  onChunk: callback,
};

/** Converts to another magic or codec, as a broker does. Throws a `RefusalError` where it cannot. */
export function convert(data: Source | Log, options: ConvertOptions): Uint8Array<ArrayBuffer> {
  const checked = checkOptions(options, {
    magic,
    fetchOffset: int64,
    headers: string,
    compression: string,
    assignOffsetsFrom: offset,
    logAppendTime: time,
    leaderEpoch: integer(-1, 2 ** 31 - 1),
    clientId: string,
    ...VIEW_CHECKS,
    ...REWRITE_CHECKS,
  });
  // As a filter, `headers` would mean something else.
  return rewrite(data, checked, { ...checked, headers: undefined, control: true }, checked);
}

/** A valid segment with only the selected records, which keep their offsets. */
export function cut(data: Source | Log, options?: CutOptions): Uint8Array<ArrayBuffer> {
  const checked = checkOptions(options, { ...FILTER_CHECKS, redact: boolean, ...REWRITE_CHECKS });
  return rewrite(data, checked, checked, { redact: checked.redact });
}

function rewrite(data: Source | Log, options: RewriteOptions, filters: object, changes: object) {
  const handling = handlingOf(data, options);
  const { showSecrets = data instanceof Log && data.with({}).setup.showsSecrets } = options;
  const settings = { ...changes, showSecrets, skipDamage: handling.onError === "skip" };
  return collect((onChunk) => {
    const report: ConvertReport = fullEngine("convert").convert(
      inputOf(data, options),
      filters,
      settings,
      onChunk,
    );
    withPlainCounts(report);
    if (report.refused) throw new RefusalError(report.findings.at(-1) as Finding);
    for (const finding of report.findings) passOn(finding, handling);
    options.onReport?.(report);
  }, options.onChunk);
}
