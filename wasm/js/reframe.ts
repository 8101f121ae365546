import {
  DECODE_CHECKS,
  type DecodeOptions,
  ownBytes,
  PAYLOAD_CHECKS,
  type PayloadOptions,
  Setup,
  schemaId,
} from "./decoding.js";
import { fullEngine, withPlainCounts } from "./engine.js";
import { RefusalError } from "./errors.js";
import { VIEW_CHECKS, type View } from "./filters.js";
import { HANDLING_CHECKS, handlingOf, Log, type ScanOptions } from "./log.js";
import {
  boolean,
  type Check,
  callback,
  checkOptions,
  isKind,
  object,
  string,
  wrongType,
} from "./options.js";
import { collect, type OutputOptions } from "./output.js";
import type { Framing, Payload, SchemaId } from "./payload-types.js";
import { withLone } from "./recognise.js";
import { passOn } from "./scan.js";
import type { Finding, Header } from "./types.js";

export interface ReframeOptions extends OutputOptions {
  to: Framing;
  /** The schema and the new id; in a log, of the records that lack a usable one. */
  schemaId?: SchemaId;
  /** The new id for each old one. */
  map?: Record<string, SchemaId> | ReadonlyMap<SchemaId, SchemaId>;
  /** Write Apicurio's id in 8 bytes, and not in 4. */
  longIds?: boolean;
  /** Compress with zlib inside Glue's frame. */
  zlib?: boolean;
  /** Told what was done, also before a refusal is thrown. */
  onReport?: (report: ReframeReport) => void;
}

/** A record counts once, under the worst that happened to its key or value. */
export interface ReframeReport {
  records: number;
  changed: number;
  unchanged: number;
  /** Kept as they were. Each has a finding. */
  unrepaired: number;
  /** Changed, but not checked by decoding, for want of their schema. */
  unchecked: number;
  refused: boolean;
  /** The id that a lone payload now has. */
  schema_id: SchemaId | null;
  /** The headers that a lone payload's record now needs. */
  headers: Header[];
  /** The requests that would register the schemas that have no id. None is ever sent. */
  registrations: { method: string; path: string; body: string; command: string }[];
  findings: Finding[];
}

type OnChunk = (chunk: Uint8Array<ArrayBuffer>) => void;
type RawReport = Omit<ReframeReport, "headers"> & { headers: [name: string, base64: string][] };

const idMap: Check<string[][]> = (given, name) =>
  Array.from(
    isKind(given, "Map") ? (given as Map<unknown, unknown>) : Object.entries(object(given, name)),
    (pair) => pair.map((id) => schemaId(id, `${name}[${String(pair[0])}]`)),
  );

const CHECKS = {
  to: string,
  schemaId,
  map: idMap,
  longIds: boolean,
  zlib: boolean,
  onReport: callback,
  onChunk: callback,
} satisfies Record<keyof ReframeOptions, Check<unknown>>;

/** Reframes every record, and returns a segment. Those that cannot be repaired stay as they were. */
export function reframe(
  log: Log,
  options: ReframeOptions & DecodeOptions & View & Pick<ScanOptions, "onError" | "onWarning">,
): Uint8Array<ArrayBuffer>;
/** Adds, strips or changes the framing of one key or value, or throws a `RefusalError`. */
export function reframe(
  payload: Payload,
  options: ReframeOptions & PayloadOptions,
): Uint8Array<ArrayBuffer>;
export function reframe(source: unknown, options: ReframeOptions): Uint8Array<ArrayBuffer> {
  string(object(options, "options").to, "options.to");
  return collect((onChunk) => {
    const raw = withPlainCounts(
      source instanceof Log
        ? reframeLog(source, options, onChunk)
        : reframePayload(source, options, onChunk),
    );
    const headers = raw.headers.map(([name, value]): Header => [name, fromBase64(value)]);
    options.onReport?.({ ...raw, headers });
    if (raw.refused)
      throw new RefusalError(
        raw.findings.findLast((it) => it.severity === "error") ?? (raw.findings.at(-1) as Finding),
      );
  }, options.onChunk);
}

function reframeLog(log: Log, options: unknown, onChunk: OnChunk): RawReport {
  const checks = { ...CHECKS, ...DECODE_CHECKS, ...VIEW_CHECKS, ...HANDLING_CHECKS };
  const checked = checkOptions(options, checks);
  const [{ input, setup }, handling] = [log.with(checked), handlingOf(log, checked)];
  const report: RawReport = setup.use((decoder) =>
    fullEngine("reframe").reframe_log(input, decoder, { ...checked, ...handling }, onChunk),
  );
  if (!report.refused) for (const it of report.findings) passOn(withPlainCounts(it), handling);
  return report;
}

function reframePayload(payload: unknown, options: unknown, onChunk: OnChunk): RawReport {
  const checked = checkOptions(options, { ...CHECKS, ...PAYLOAD_CHECKS });
  const [engine, setup] = [fullEngine("reframe"), Setup.forPayload(checked)];
  if (typeof payload === "string") {
    return withLone(payload, checked, setup, (lone, decoder) =>
      engine.reframe_lone(lone, decoder, checked, onChunk),
    );
  }
  const bytes = ownBytes(payload, checked, "source") ?? wrongType("source", "a payload", payload);
  return setup.use((decoder) => engine.reframe_payload(bytes, decoder, checked, onChunk));
}

function fromBase64(text: string): Uint8Array {
  return Uint8Array.from(atob(text), (char) => char.charCodeAt(0));
}
