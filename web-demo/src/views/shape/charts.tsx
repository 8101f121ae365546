import type { Bar } from "recordscope";
import { count, duration, plural, size, time } from "../../format.ts";
import { Scrubber } from "../../widgets/Scrubber.tsx";

const MAX_COLUMNS = 100n;
const [SECOND, MINUTE, HOUR, DAY] = [1000n, 60_000n, 3_600_000n, 86_400_000n];
const ROUND_WIDTHS = [
  1n,
  10n,
  100n,
  SECOND,
  10n * SECOND,
  MINUTE,
  10n * MINUTE,
  HOUR,
  6n * HOUR,
  DAY,
];
/** The share of the records at each end that may be left out, if they are far from the rest. */
const OUTLYING = 0.02;

interface Props {
  label: string;
  counts: number[];
  describe(index: number): string;
  onChoose?(index: number): void;
  /** Spread evenly below the columns. */
  ticks: string[];
}

function Columns({ counts, ticks, ...props }: Props) {
  const most = Math.max(...counts, 1);
  const edges = Array.from({ length: counts.length + 1 }, (_, index) => index / counts.length);
  return (
    <div class="chart">
      <span class="muted most">{count(most)}</span>
      <Scrubber {...props} class="columns" edges={edges}>
        {counts.map((records, index) => (
          <span
            key={index}
            class="column"
            style={{ height: records ? `max(2px, ${(100 * records) / most}%)` : 0 }}
          />
        ))}
      </Scrubber>
      <div class={`ticks muted ${ticks.length === counts.length ? "centred" : ""}`}>
        {ticks.map((tick, index) => (
          <span key={index}>{tick}</span>
        ))}
      </div>
    </div>
  );
}

export function TimeChart({
  bars,
  onChoose,
}: {
  bars: Bar[];
  onChoose(since: bigint, until: bigint): void;
}) {
  const kept = withoutOutliers(bars);
  const [first, last] = [kept[0], kept.at(-1)];
  if (!first || !last) return <p class="muted">No record has a timestamp.</p>;
  const [unit, span] = [first.greatest - first.least + 1n, last.greatest - first.least];
  const widths = ROUND_WIDTHS.flatMap((width) => [width, 2n * width, 5n * width]);
  const width =
    widths.find((it) => it % unit === 0n && span / it < MAX_COLUMNS) ??
    (span / MAX_COLUMNS / unit + 1n) * unit;
  const start = first.least - (((first.least % width) + width) % width);
  const counts = new Array<number>(Number((last.least - start) / width) + 1).fill(0);
  for (const bar of kept) {
    const index = Number((bar.least - start) / width);
    counts[index] = (counts[index] ?? 0) + bar.records;
  }
  const at = (index: number) => start + BigInt(index) * width;
  const label = (index: number) => time(at(index)).replace(/\.000$/, "");
  const outside = total(bars) - total(kept);
  const note = `Each column is ${duration(Number(width))}${outside > 0 ? `; ${plural(outside, "record")} far outside` : ""}`;
  return (
    <Columns
      label="Records over time"
      counts={counts}
      describe={(index) => `${plural(counts[index] ?? 0, "record")} from ${label(index)}`}
      onChoose={(index) => onChoose(at(index), at(index + 1) - 1n)}
      ticks={[label(0), note, label(counts.length)]}
    />
  );
}

const total = (bars: Bar[]) => bars.reduce((sum, bar) => sum + bar.records, 0);

/** One wild timestamp would squeeze all the others into one column. */
function withoutOutliers(bars: Bar[]): Bar[] {
  const spare = Math.floor(total(bars) * OUTLYING);
  const inner = (from: Bar[]) => {
    let seen = 0;
    return from.find((bar) => {
      seen += bar.records;
      return seen > spare;
    });
  };
  const [low, high] = [inner(bars), inner(bars.toReversed())];
  if (!low || !high) return bars;
  const reach = 2n * (high.greatest - low.least) + MINUTE;
  return bars.filter((bar) => low.least - reach <= bar.least && bar.least <= high.greatest + reach);
}

export function SizeChart({ bars }: { bars: Bar[] }) {
  if (bars.length === 0) return <p class="muted">There is no data record.</p>;
  const bitsOf = (bar: Bar) => (bar.least === 0n ? 0 : bar.least.toString(2).length);
  const [low, high] = [Math.max(0, bitsOf(bars[0] as Bar) - 2), bitsOf(bars.at(-1) as Bar) + 2];
  const all = Array.from({ length: high - low + 1 }, (_, index) => low + index);
  const counts = all.map((bits) => bars.find((bar) => bitsOf(bar) === bits)?.records ?? 0);
  const least = (index: number) => size(Math.floor(2 ** (low + index - 1))).replace(".0", "");
  const every = Math.ceil(all.length / 7);
  return (
    <Columns
      label="Records by size"
      counts={counts}
      describe={(index) =>
        `${plural(counts[index] ?? 0, "record")} from ${least(index)} to under ${least(index + 1)}`
      }
      ticks={all.map((_, index) => (index % every === 0 ? `${least(index)}+` : ""))}
    />
  );
}
