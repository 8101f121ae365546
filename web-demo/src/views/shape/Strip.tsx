import { useMemo } from "preact/hooks";
import type { Stretch } from "recordscope";
import { useSession } from "../../engine/session.ts";
import type { Scans } from "../../engine/useScans.ts";
import { count, plural, range, size, visible } from "../../format.ts";
import { Scrubber } from "../../widgets/Scrubber.tsx";
import type { Identity } from "../../worker/input.ts";
import type { Place } from "../../worker/rows.ts";
import { atGoal } from "../ways.ts";

const HUES = 6;
const CODECS = ["none", "gzip", "snappy", "lz4", "zstd"];
/** The least width of a mark that must not be missed, as a share of the strip. */
const LEAST_WIDTH = 0.003;

/** A name for the legend, and the class that colours it. */
type Paint = [name: string, colour: string];

const LANES: Record<string, (stretch: Stretch) => Paint | undefined> = {
  Codec: ({ codecs: [codec, other] }) =>
    other ? ["mixed", "hue-5"] : codec && [codec, `hue-${CODECS.indexOf(codec)}`],
  Epoch: ({ max_leader_epoch: epoch }) =>
    epoch === null ? undefined : [`${epoch}`, `hue-${1 + (epoch % (HUES - 1))}`],
  Transactions(it) {
    if (it.aborts > 0) return ["abort", "hue-warning"];
    if (it.commits > 0) return ["commit", "hue-good"];
    return it.transactional_records > 0 ? ["records", "hue-1"] : undefined;
  },
  Damage: (it) => (it.damaged_size > 0 ? ["damaged", "hue-error"] : undefined),
};

interface Props {
  scans: Scans;
  identity: Identity;
  /** Only the codecs, with the damage over them. */
  isCompact?: boolean;
  marked?: Place;
}

/** The input from end to end. */
export function Strip({ scans: { whole, shape }, identity, isCompact, marked }: Props) {
  const { move } = useSession();
  const [strip, size] = [shape?.strip, identity.size ?? 0];
  const isDone = whole.state === "done";
  const { edges, lanes } = useMemo(
    () => layOut(strip ?? [], isDone ? 0 : size),
    [strip, isDone, size],
  );
  const at =
    strip?.findLastIndex((it) => it.file === marked?.file && it.start <= marked.start) ?? -1;
  function choose(index: number) {
    const span = strip?.[index]?.first_damage;
    const batch = strip?.slice(0, index).reduce((sum, it) => sum + it.batches, 0);
    const isStored = ["batches", "partition", "folder"].includes(identity.kind);
    const goal = isStored ? { place: placeOf(span ?? (strip?.[index] as Stretch)) } : { batch };
    const selection = { span: (isStored && span) || undefined };
    // Beside the table, it keeps the filters where it can.
    move(isCompact && isStored ? { goal, selection } : { ...atGoal(goal), selection });
  }
  const draw = (names: string[]) => (
    <svg
      key={names[0]}
      class="lane"
      viewBox="0 0 1 1"
      preserveAspectRatio="none"
      aria-hidden="true"
    >
      {names.flatMap((name) =>
        lanes[name]?.map(({ paint, from, to }, index) => {
          const width = Math.max(to - from, /error|warning/.test(paint[1]) ? LEAST_WIDTH : 0);
          return (
            <rect
              key={name + index}
              class={paint[1]}
              x={Math.min(from, 1 - width)}
              width={width}
              height="1"
            />
          );
        }),
      )}
    </svg>
  );
  const scrubber = (
    <Scrubber
      label="The input from end to end"
      class={isCompact ? "strip compact" : "strip"}
      edges={edges}
      describe={(index) => describe(strip?.[index] as Stretch)}
      isMagnetic={(index) => Boolean(strip?.[index]?.first_damage)}
      onChoose={choose}
    >
      {isCompact ? draw(["Codec", "Damage"]) : Object.keys(LANES).map((name) => draw([name]))}
      {at >= 0 && (
        <span
          class="here"
          style={{
            left: `${100 * (edges[at] ?? 0)}%`,
            width: `${100 * ((edges[at + 1] ?? 0) - (edges[at] ?? 0))}%`,
          }}
        />
      )}
    </Scrubber>
  );
  if (isCompact) return scrubber;
  return (
    <div class="lanes">
      <div class="lane-names">
        {Object.keys(LANES).map((name) => (
          <span key={name}>{name}</span>
        ))}
      </div>
      {scrubber}
      <div class="lane-names legends">
        {Object.entries(lanes).map(([name, runs]) => {
          const paints = [...new Map(runs.map((run) => run.paint))];
          return (
            <span key={name}>
              {paints.length === 0 && "–"}
              {paints.slice(0, HUES).map(([name, colour]) => (
                <span key={name} class={`legend ${colour}`}>
                  {name}
                </span>
              ))}
              {paints.length > HUES && "…"}
            </span>
          );
        })}
      </div>
    </div>
  );
}

const placeOf = ({ file, start }: Place): Place => ({ file, start });

function layOut(strip: Stretch[], size: number) {
  const ends = [0];
  for (const stretch of strip) ends.push((ends.at(-1) ?? 0) + stretch.size);
  const total = Math.max(size, ends.at(-1) ?? 0, 1);
  const edges = ends.map((end) => end / total);
  const runsOf = (paintOf: (stretch: Stretch) => Paint | undefined) => {
    const runs: { paint: Paint; from: number; to: number }[] = [];
    for (const [index, paint] of strip.map(paintOf).entries()) {
      const [last, from = 0, to = 0] = [runs.at(-1), edges[index], edges[index + 1]];
      if (last && last.to === from && last.paint[0] === paint?.[0]) last.to = to;
      else if (paint) runs.push({ paint, from, to });
    }
    return runs;
  };
  return {
    edges,
    lanes: Object.fromEntries(Object.entries(LANES).map(([name, it]) => [name, runsOf(it)])),
  };
}

function describe(it: Stretch): string {
  const parts = [
    it.file?.includes("/") && visible(it.file),
    `${size(it.size)} at byte ${count(it.start)}`,
    it.first_offset !== null && `offsets ${range(it.first_offset, it.last_offset ?? "?")}`,
    it.codecs.join(", "),
    it.min_leader_epoch !== null &&
      `epoch ${range(it.min_leader_epoch, it.max_leader_epoch ?? "?")}`,
    it.commits > 0 && plural(it.commits, "commit"),
    it.aborts > 0 && plural(it.aborts, "abort"),
    it.damaged_size > 0 && `${size(it.damaged_size)} damaged`,
  ];
  return parts.filter(Boolean).join(" · ");
}
