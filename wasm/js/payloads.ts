import {
  DECODE_CHECKS,
  type DecodeOptions,
  ownBytes,
  PAYLOAD_CHECKS,
  type PayloadOptions,
  Setup,
} from "./decoding.js";
import { engine, withPlainCounts } from "./engine.js";
import { DataError } from "./errors.js";
import { FILTER_CHECKS, type Filters } from "./filters.js";
import { parseExactly } from "./json.js";
import { Log, type Watched } from "./log.js";
import { callback, checkOptions, translating } from "./options.js";
import type { Explanation, Payload, TopicExplanation } from "./payload-types.js";
import { withLone } from "./recognise.js";
import type { Finding, Value } from "./types.js";

const NOWHERE = { file: null, start: null, end: null, first_offset: null, last_offset: null };

/** With any of these, text in which no bytes are found is a payload unless it is a known message. */
const DATA_OPTIONS = [
  "schemas",
  "keySchema",
  "valueSchema",
  "keyFormat",
  "valueFormat",
  "expect",
  "part",
  "headers",
];

/** The value in one key or value, or a `DataError`. Bytes in no known format come back as they are. */
export function decode(payload: Payload | null, options?: PayloadOptions): Value | Uint8Array {
  const checked = checkOptions(options, PAYLOAD_CHECKS);
  const setup = Setup.forPayload(checked);
  const result: string | Uint8Array | Pick<Finding, "code" | "message" | "fix"> =
    typeof payload === "string"
      ? withLone(payload, checked, setup, (lone, decoder) => lone.decode(decoder))
      : setup.use((decoder) => engine().decode(ownBytes(payload, checked, "payload"), decoder));
  if (typeof result === "string") return parseExactly(result);
  if (result instanceof Uint8Array) return result;
  throw new DataError({ severity: "error", ...NOWHERE, kafka: null, ...withPlainCounts(result) });
}

/** Groups a log's records by framing, schema and cause, and finds the poison pills. */
export function explain(
  log: Log,
  options?: DecodeOptions & Filters & Watched<TopicExplanation>,
): TopicExplanation;
/**
 * What one key or value is, why a consumer fails on it, and the fix. Text may also be an error
 * message, a stack trace, or the name or number of one of Kafka's errors.
 */
export function explain(payload: Payload | number | null, options?: PayloadOptions): Explanation;
export function explain(source: unknown, options?: unknown): Explanation | TopicExplanation {
  if (source instanceof Log) return explainLog(source, options);
  const checked = checkOptions(options, PAYLOAD_CHECKS);
  if (typeof source === "number") return parseExactly(engine().explain_message(`${source}`));
  const setup = Setup.forPayload(checked);
  if (typeof source !== "string") {
    const bytes = ownBytes(source, checked, "source");
    return parseExactly(setup.use((decoder) => engine().explain_payload(bytes, decoder)));
  }
  const isData = DATA_OPTIONS.some((name) => name in checked);
  return withLone(source, checked, setup, (lone, decoder) => {
    const message = lone.message(isData);
    return parseExactly(
      message === undefined ? lone.explain(decoder) : engine().explain_message(message),
    );
  });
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
