import type { Lost } from "recordscope";
import { plural, visible } from "../../format.ts";

/** What a conversion drops, as one phrase. */
export function describeLosses(lost: Lost): string {
  const counts: [number, string, string?][] = [
    ...Object.entries(lost.headers).map(([name, count]): [number, string] => [
      count,
      `${visible(name)} header`,
    ]),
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
