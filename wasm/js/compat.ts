import type { Lost } from "./convert.js";
import { fullEngine, withPlainCounts } from "./engine.js";
import { inputOf, type Log } from "./log.js";
import { type Check, checkOptions, count, int64, integer, object, string } from "./options.js";
import { RECOGNISE_CHECKS, type RecogniseOptions, type Source } from "./recognise.js";
import type { Finding, Magic } from "./types.js";

export interface CompatOptions extends RecogniseOptions {
  /** The broker's release, from `"0.8"` to `"4.x"`. The patch number matters. */
  broker?: string;
  /** The Kafka release that the consumer is from. */
  client?: string;
  /** Instead of `client`: the Fetch version that it sends. */
  fetchVersion?: number;
  /** `compression.type`, `message.format.version` or `message.downconversion.enable`. */
  topicConfig?: Record<string, string | boolean>;
  /** Where the client starts; by default at the start of the data. */
  fetchOffset?: bigint | number;
  /** Answer for one fetch of this many bytes, and not for all the data. */
  maxBytes?: number;
}

/** What one client gets from one broker. */
export interface Verdict {
  outcome: "unchanged" | "converted" | "fails";
  /** The newest magic that the client gets, or would have got. */
  magic: Magic | null;
  first_failing_offset: bigint | null;
  broker: string;
  client: string | null;
  fetch_version: number;
  failure: FetchFailure | null;
  findings: Finding[];
}

export interface FetchFailure {
  /** The first record at fault, which may be later in the batch that sticks. */
  cause_offset: bigint | null;
  /** The first offset from which a fetch gets past that batch. */
  resume_offset: bigint | null;
  error_code: number | null;
  error_name: string | null;
  broker_log: string | null;
  client_effect: string;
  /** Any one is enough. */
  ways_out: string[];
}

export interface CompatAnswer extends Verdict {
  size: number;
  converted_size: number | null;
  lost: Lost | null;
}

export interface CompatMatrix {
  /** Broker by broker, then client by client. Each cell names the releases that it stands for. */
  matrix: (Verdict & { brokers: string; clients: string; drops_headers: boolean })[];
  header_names: string[];
  findings: Finding[];
}

const topicConfig: Check<[string, string][]> = (given, option) =>
  Object.entries(object(given, option)).map(([name, value]) => [
    name,
    typeof value === "boolean" ? `${value}` : string(value, name),
  ]);

/** What a client gets when it fetches this data from a broker. */
export function compat(
  data: Source | Log,
  options: CompatOptions & { broker: string } & ({ client: string } | { fetchVersion: number }),
): CompatAnswer;
/** Without a broker or without a client: the matrix over all of them. */
export function compat(
  data: Source | Log,
  options?: CompatOptions &
    ({ broker?: undefined } | { client?: undefined; fetchVersion?: undefined }),
): CompatMatrix;
export function compat(data: Source | Log, options?: CompatOptions): CompatAnswer | CompatMatrix;
export function compat(data: Source | Log, options?: CompatOptions): CompatAnswer | CompatMatrix {
  const checked = checkOptions(options, {
    broker: string,
    client: string,
    fetchVersion: integer(0, 255),
    topicConfig,
    fetchOffset: int64,
    maxBytes: count,
    ...RECOGNISE_CHECKS,
  });
  if (checked.client !== undefined && checked.fetchVersion !== undefined) {
    throw new TypeError("give `client` or `fetchVersion`, not both");
  }
  return withPlainCounts(fullEngine("compat").compat(inputOf(data, checked), checked));
}
