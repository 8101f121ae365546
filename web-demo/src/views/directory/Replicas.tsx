import { useState } from "preact/hooks";
import type { DiffReport } from "recordscope";
import { type Answer, useAnswer } from "../../engine/useAnswer.ts";
import { plural, range, visible } from "../../format.ts";
import { type Entry, type Source, sourceOf } from "../../inputs/source.ts";
import { Button, Choice } from "../../widgets/controls.tsx";
import { Facts, Prose } from "../../widgets/Data.tsx";
import { Picker } from "../../widgets/Picker.tsx";
import { Status, Verdict } from "../../widgets/Status.tsx";
import type { Replicas as Pair } from "../../worker/directory.ts";
import { contentOf, digits } from "../browse/columns.tsx";
import { DropArea } from "../start/DropArea.tsx";
import { Findings } from "../verdict/Findings.tsx";
import { Page, Section } from "../Workspace.tsx";

const ROLES = ["Leader", "Follower"];

export interface Comparing {
  answer: Answer<Pair[]>;
  /** The verdict is then about the input alone, and does not have the findings. */
  isWithOther: boolean;
  compareWith(entries: Entry[]): void;
  swap(): void;
}

/** With `hasTwins`, the input itself holds both replicas. */
export function useComparing(hasTwins: boolean): Comparing {
  // The count tells two drops of the same names apart.
  const [args, setArgs] = useState<{ other?: Source; isSwapped: boolean; count: number }>({
    isSwapped: false,
    count: 0,
  });
  return {
    answer: useAnswer("replicas", hasTwins || args.other ? args : undefined, {
      isScan: true,
      decodes: true,
    }),
    isWithOther: args.other !== undefined,
    compareWith: (entries) =>
      setArgs({ other: sourceOf(entries), isSwapped: false, count: args.count + 1 }),
    swap: () => setArgs({ ...args, isSwapped: !args.isSwapped }),
  };
}

export const partitionOf = ({ report }: Pair) => `${report.topic}-${report.partition}`;

/** The partitions of more than two replicas, where a pair must say which it is. */
export function crowded(pairs: Pair[]): Set<string> {
  const seen = new Set<string>();
  return new Set(pairs.map(partitionOf).filter((name) => seen.has(name) || !seen.add(name)));
}

/** The pairs of which the verdict shows every finding. */
export const isTroubled = ({ report: { relation } }: Pair) =>
  relation === "diverged" || relation === "unrelated";

/** Where two replicas part. */
export function Replicas({ answer, isWithOther, compareWith, swap }: Comparing) {
  const [chosen, choose] = useState<number>();
  const pairs = answer.value ?? [];
  const diverged = pairs.findIndex((it) => it.report.relation === "diverged");
  const index = chosen ?? (diverged >= 0 ? diverged : Math.max(0, pairs.findIndex(isTroubled)));
  const pair = pairs[index] ?? pairs[0];
  const named = crowded(pairs);
  const titles = pairs.map((it, index) => {
    const name = named.has(partitionOf(it)) ? it.names.join(" and ") : partitionOf(it);
    return [index, visible(`${name}: ${it.report.relation}`)] as const;
  });
  return (
    <DropArea onDrop={(entries) => entries.then(compareWith)}>
      <Page>
        <Status of={answer} doing="Comparing" />
        {pair && (
          <>
            <div class="form fitted">
              {pairs.length > 1 && (
                <Choice
                  label={named.size > 0 ? "Pair" : "Partition"}
                  value={index}
                  options={titles}
                  onChange={choose}
                />
              )}
              <Button onClick={swap}>Swap leader and follower</Button>
              <span class="check muted">
                At first, the one with the later epoch is taken as the leader.
              </span>
            </div>
            <Comparison pair={pair} showsFindings={isWithOther || !isTroubled(pair)} />
          </>
        )}
        {answer.value?.length === 0 && <p role="alert">The two have no partition in common.</p>}
        <Section
          title="Compare with another replica"
          note="Drop the same partition from another broker here: its folder, an archive or a segment."
        >
          <div class="actions">
            <Picker isFolder onPick={compareWith}>
              Choose a folder
            </Picker>
            <Picker onPick={compareWith}>Choose a file</Picker>
          </div>
        </Section>
      </Page>
    </DropArea>
  );
}

function Comparison({ pair, showsFindings }: { pair: Pair; showsFindings: boolean }) {
  const { report } = pair;
  const { lost, by_high_watermark: old } = report;
  const records = (it: DiffReport["lost"]) =>
    plural(it.records, "record") +
    (it.first_offset === null ? "" : ` (${range(it.first_offset, it.last_offset ?? "?")})`);
  const isRelated = report.relation !== "unrelated";
  return (
    <>
      <section class="card explained" aria-label="Comparison">
        <Verdict of={report.headline} />
        <Tracks pair={pair} />
        {isRelated && (
          <Facts
            facts={[
              [
                "By leader epochs",
                report.truncate_to === null
                  ? "The follower does not truncate."
                  : `It truncates to ${report.rounds.map((it) => it.truncate_to).join(", then ") || report.truncate_to}, and loses ${records(lost)}.`,
              ],
              [
                "By high watermark",
                old &&
                  `It would truncate to ${old.truncate_to}, lose ${records(old.lost)}, and keep ${records(old.left_different)} unlike the leader’s.`,
              ],
            ]}
          />
        )}
      </section>
      {isRelated && (
        <Section
          title={
            report.first_difference === null ? "Where the shorter one ends" : "Where they part"
          }
        >
          <Parting pair={pair} />
        </Section>
      )}
      {showsFindings && <Findings findings={report.findings} />}
    </>
  );
}

/** Both logs on one scale of offsets. */
function Tracks({ pair: { report, names } }: { pair: Pair }) {
  const sides = [report.leader, report.follower];
  const start = Math.min(...sides.map((it) => Number(it.log_start_offset)));
  const span = Math.max(1, ...sides.map((it) => Number(it.log_end_offset) - start));
  const part = (from: bigint, to: bigint, hue: string) => (
    <span
      class={hue}
      style={{
        left: `${(100 * (Number(from) - start)) / span}%`,
        right: `${100 - (100 * (Number(to) - start)) / span}%`,
      }}
    />
  );
  const parting = report.first_difference;
  return (
    <div class="tracks">
      {sides.map((side, index) => (
        <div key={index}>
          <p>
            <strong>{ROLES[index]}</strong> <span class="mono">{visible(names[index] ?? "")}</span>
            <span class="muted">
              {` · log ${side.log_start_offset} to ${side.log_end_offset}`}
              {side.high_watermark !== null && ` · high watermark ${side.high_watermark}`}
              {side.leader_epoch !== null && ` · epoch ${side.leader_epoch}`}
            </span>
          </p>
          <div class="track">
            {part(side.log_start_offset, side.log_end_offset, "hue-0")}
            {parting !== null &&
              part(parting, side.log_end_offset, index === 0 ? "hue-1" : "hue-error")}
          </div>
        </div>
      ))}
      {parting !== null && (
        <p class="muted">
          <span class="legend hue-0">shared</span>
          <span class="legend hue-1">the leader’s, from {`${parting}`}</span>
          <span class="legend hue-error">the follower’s, from {`${parting}`}</span>
        </p>
      )}
    </div>
  );
}

function Parting({ pair: { rows, report } }: { pair: Pair }) {
  const offsets = [...new Set(rows.flat().map((row) => row.offset ?? 0n))].sort((a, b) =>
    a < b ? -1 : 1,
  );
  const shown = offsets.slice(0, Math.max(...rows.map((side) => side.length)));
  return (
    <table
      class="grid sides mono"
      aria-label="Both replicas"
      style={{ "--digits": digits(shown.at(-1), 6) }}
    >
      <colgroup>
        {["offset", "epoch", "headers", "value", "epoch", "headers", "value"].map((name, index) => (
          <col key={index} class={`col-${name}`} />
        ))}
      </colgroup>
      <thead>
        <tr>
          <td />
          {ROLES.map((role) => (
            <th key={role} colSpan={3}>
              <strong>{role}</strong>
            </th>
          ))}
        </tr>
        <tr>
          {["Offset", "Epoch", "Key", "Value", "Epoch", "Key", "Value"].map((name, index) => (
            <th key={index}>{name}</th>
          ))}
        </tr>
      </thead>
      <tbody>
        {shown.map((offset) => (
          <tr key={`${offset}`}>
            <td>{`${offset}`}</td>
            {rows.flatMap((side, index) => {
              const row = side.find((it) => it.offset === offset);
              const isOwn =
                row && report.first_difference !== null && offset >= report.first_difference;
              return [row && row.epoch >= 0 && row.epoch, row?.key.text, row && contentOf(row)].map(
                (cell, column) => (
                  <td
                    key={`${index} ${column}`}
                    class={isOwn ? (index === 0 ? "own" : "lost") : undefined}
                  >
                    {cell}
                  </td>
                ),
              );
            })}
          </tr>
        ))}
      </tbody>
    </table>
  );
}
