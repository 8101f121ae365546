import {
  DECODE_CHECKS,
  type DecodeOptions,
  PAYLOAD_CHECKS,
  type PayloadOptions,
  Setup,
} from "./decoding.js";
import { engine, withPlainCounts } from "./engine.js";
import { DataError } from "./errors.js";
import { FILTER_CHECKS, type Filters } from "./filters.js";
import { parseExactly } from "./json.js";
import { Log, type Watched } from "./log.js";
import { asBytes, callback, checkOptions, translating, wrongType } from "./options.js";
import type { Explanation, Payload, TopicExplanation } from "./payload-types.js";
import type { Finding, Value } from "./types.js";

const NOWHERE = { file: null, start: null, end: null, first_offset: null, last_offset: null };

/** The value in one key or value, or a `DataError`. Bytes in no known format come back as they are. */
export function decode(payload: Payload | null, options?: PayloadOptions): Value | Uint8Array {
  const bytes = bytesOrNull(payload, "payload", "a Uint8Array, an ArrayBuffer or null");
  const setup = Setup.forPayload(checkOptions(options, PAYLOAD_CHECKS));
  const result: string | undefined | Pick<Finding, "code" | "message" | "fix"> = setup.use(
    (decoder) => engine().decode(bytes, decoder),
  );
  if (typeof result === "string") return parseExactly(result);
  if (result === undefined) return bytes;
  throw new DataError({ ...result, severity: "error", ...NOWHERE, kafka: null });
}

/** Groups a log's records by framing, schema and cause, and finds the poison pills. */
export function explain(
  log: Log,
  options?: DecodeOptions & Filters & Watched<TopicExplanation>,
): TopicExplanation;
/** What one key or value is, why a consumer fails on it, and the fix. */
export function explain(payload: Payload | null, options?: PayloadOptions): Explanation;
/** What an error message or a stack trace means, or the name or number of one of Kafka's errors. */
export function explain(message: string | number): Explanation;
export function explain(source: unknown, options?: unknown): Explanation | TopicExplanation {
  if (source instanceof Log) return explainLog(source, options);
  if (typeof source === "string" || typeof source === "number") {
    if (options === undefined) return parseExactly(engine().explain_message(`${source}`));
    throw new TypeError("an error message takes no options; give a payload as a Uint8Array");
  }
  const bytes = bytesOrNull(source, "source", "a payload's bytes, an opened log or a message");
  const setup = Setup.forPayload(checkOptions(options, PAYLOAD_CHECKS));
  return parseExactly(setup.use((decoder) => engine().explain_payload(bytes, decoder)));
}

function explainLog(log: Log, options: unknown): TopicExplanation {
  const checks = { ...DECODE_CHECKS, ...FILTER_CHECKS, onPartial: callback };
  const { onPartial, ...checked } = checkOptions(options, checks);
  const watcher = translating(onPartial, withPlainCounts);
  const { headers: _filter, ...choices } = checked;
  const { input, setup } = log.with(choices);
  return withPlainCounts(
    setup.use((decoder) => engine().explain_log(input, decoder, checked, watcher)),
  );
}

function bytesOrNull(value: unknown, name: string, wanted: string): Uint8Array | null {
  return value === null ? null : (asBytes(value) ?? wrongType(name, wanted, value));
}
