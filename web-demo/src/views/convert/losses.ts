import type { Finding, Lost } from "recordscope";
import { plural, range, visible } from "../../format.ts";

const NAMED_HEADERS = 4;
const NAMED_RANGES = 4;

type Count = [count: number, one: string, many?: string];

/** What an output lacks because its input could not be read, as a phrase. */
export function describeDamage(findings: Finding[]): string | undefined {
  const damage = findings.filter((it) => it.severity === "error" || it.code === "truncated-batch");
  if (damage.length === 0) return undefined;
  const ranges = damage.map(({ first_offset: first, last_offset: last }) =>
    first === null && last === null ? "unknown ones" : range(first ?? "?", last ?? "?"),
  );
  const named = [...new Set(ranges)];
  const offsets =
    named.slice(0, NAMED_RANGES).join(", ") + (named[NAMED_RANGES] ? " and more" : "");
  return `what could not be read${offsets === "unknown ones" ? "" : ` (offsets ${offsets})`}`;
}

/** What a conversion drops, and what it had to pass over, as one phrase. */
export function describeLosses(lost: Lost, findings: Finding[] = []): string {
  const headers = Object.entries(lost.headers);
  const all = headers.reduce((sum, [, count]) => sum + count, 0);
  const named = headers.map(
    ([name, count]): Count => [count, `${visible(name.slice(0, 40))} header`],
  );
  const counts: Count[] = [
    ...(named.length > NAMED_HEADERS ? [[all, "header"] as Count] : named),
    [lost.timestamps, "timestamp"],
    [lost.producer_ids, "producer id"],
    [lost.markers, "transaction marker"],
    [lost.empty_batches, "empty batch", "empty batches"],
    [lost.aborted_records, "record’s sign of being aborted", "records’ sign of being aborted"],
    [
      lost.open_transaction_records,
      "record’s sign of being undecided",
      "records’ sign of being undecided",
    ],
  ];
  const dropped = counts.filter(([count]) => count > 0).map((it) => plural(...it));
  return [describeDamage(findings), ...dropped].filter(Boolean).join(", ") || "nothing";
}

export function describeGrowth(before: number, after: number): string {
  const percent = Math.round(100 * (after / Math.max(before, 1) - 1));
  return `${percent < 0 ? "−" : "+"}${Math.abs(percent)}%`;
}
