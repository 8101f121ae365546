import type { Lost } from "recordscope";
import { plural, visible } from "../../format.ts";

const NAMED_HEADERS = 4;

type Count = [count: number, one: string, many?: string];

/** What a conversion drops, as one phrase. */
export function describeLosses(lost: Lost): string {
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
  ];
  return (
    counts
      .filter(([count]) => count > 0)
      .map((it) => plural(...it))
      .join(", ") || "nothing"
  );
}

export function describeGrowth(before: number, after: number): string {
  const percent = Math.round(100 * (after / Math.max(before, 1) - 1));
  return `${percent < 0 ? "−" : "+"}${Math.abs(percent)}%`;
}
