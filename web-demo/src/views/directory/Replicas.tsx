import type { DiffReport } from "recordscope";
import { outputName } from "../../assets.ts";
import { useKept, useSession } from "../../engine/session.ts";
import { useAnswer } from "../../engine/useAnswer.ts";
import { plural, range, visible } from "../../format.ts";
import { Button, Choice } from "../../widgets/controls.tsx";
import { Facts } from "../../widgets/Data.tsx";
import { Picker } from "../../widgets/Picker.tsx";
import { Status, Verdict } from "../../widgets/Status.tsx";
import type { Replicas as Pair } from "../../worker/directory.ts";
import { contentOf, digits } from "../browse/columns.tsx";
import { Output } from "../convert/Output.tsx";
import { DropArea } from "../start/DropArea.tsx";
import { Findings } from "../verdict/Findings.tsx";
import { Page, Section } from "../Workspace.tsx";
import { atGoal } from "../ways.ts";
import { type Comparing, findingsOf, isTroubled, partitionOf } from "./comparing.ts";

const ROLES = ["Leader", "Follower"];

/** The partitions of more than two replicas, where a pair must say which it is. */
function crowded(pairs: Pair[]): Set<string> {
  const seen = new Set<string>();
  return new Set(pairs.map(partitionOf).filter((name) => seen.has(name) || !seen.add(name)));
}

/** Where two replicas part. */
export function Replicas({ comparing }: { comparing: Comparing }) {
  const { answer, compareWith, swap } = comparing;
  const { spot, move } = useSession();
  const pairs = answer.value ?? [];
  const own = pairs.filter((it) => it.sides.some((side) => side.folder === spot.replicas?.folder));
  const offered = own.length > 0 ? own : pairs;
  const pair =
    pairs[spot.replicas?.index ?? -1] ??
    offered.find((it) => it.report.relation === "diverged") ??
    offered.find(isTroubled) ??
    offered[0];
  const named = crowded(pairs);
  const titles = pairs.map((it, index) => {
    const name = named.has(partitionOf(it))
      ? it.sides.map((side) => side.name).join(" and ")
      : partitionOf(it);
    return [
      index,
      visible(`${name}: ${it.report.headline.title.replace(/:$/, "").toLowerCase()}`),
    ] as const;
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
                  value={pairs.indexOf(pair)}
                  options={titles}
                  onChange={(index) => move({ replicas: { index } })}
                />
              )}
              <Button onClick={swap}>Swap leader and follower</Button>
              <span class="check muted">
                At first, the one with the later epoch is taken as the leader.
              </span>
            </div>
            <Comparison pair={pair} comparing={comparing} />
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

function Comparison({ pair, comparing }: { pair: Pair; comparing: Comparing }) {
  const { report } = pair;
  const { lost, by_high_watermark: old } = report;
  const records = (it: DiffReport["lost"]) =>
    plural(it.records, "record") +
    (it.first_offset === null ? "" : ` (${range(it.first_offset, it.last_offset ?? "?")})`);
  const isRelated = report.relation !== "unrelated";
  const parting = report.first_difference ?? pair.rows[0]?.[0]?.offset ?? 0n;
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
        {lost.first_offset !== null && (
          <Lost pair={pair} comparing={comparing} from={lost.first_offset} />
        )}
      </section>
      {isRelated && (
        <Section
          title={
            report.first_difference === null ? "Where the shorter one ends" : "Where they part"
          }
        >
          <Parting pair={pair} />
          <div class="actions wrap">
            {pair.sides.map((side, index) => (
              <Button
                key={index}
                class="link"
                onClick={() => comparing.visit(side, atGoal({ offset: parting }))}
              >
                Go on in the {ROLES[index]?.toLowerCase()}’s records
              </Button>
            ))}
          </div>
        </Section>
      )}
      {(comparing.other || !isTroubled(pair)) && (
        <Findings findings={findingsOf(pair, comparing)} />
      )}
    </>
  );
}

/** The ways to see and to keep all that the follower will drop. */
function Lost({ pair, comparing, from }: { pair: Pair; comparing: Comparing; from: bigint }) {
  const [, follower] = pair.sides;
  const args = {
    other: follower.isOther ? comparing.other : undefined,
    folder: follower.folder,
    fromOffset: from,
  };
  const [asked, setAsked] = useKept<Pair | undefined>("lost records", undefined);
  const answer = useAnswer("lostRecords", asked === pair ? args : undefined, { isScan: true });
  const query = { fromOffset: `${from}` };
  const name = pair.report.topic === null ? "follower" : partitionOf(pair);
  return (
    <>
      <div class="actions wrap">
        <Button onClick={() => comparing.visit(follower, { ...atGoal({ offset: from }), query })}>
          Show the {plural(pair.report.lost.records, "lost record")}
        </Button>
        <Button icon="download" onClick={() => setAsked(pair)}>
          Save them as a segment
        </Button>
      </div>
      <Output answer={answer} name={outputName(`${name}.log`, "-lost.log")} isAutomatic />
    </>
  );
}

/** Both logs on one scale of offsets. */
function Tracks({ pair }: { pair: Pair }) {
  const { report } = pair;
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
            <strong>{ROLES[index]}</strong>{" "}
            <span class="mono">{visible(pair.sides[index]?.name ?? "")}</span>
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

function Parting({ pair: { rows, report, sides } }: { pair: Pair }) {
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
          {sides.map(({ name }, index) => (
            <th key={index} colSpan={3}>
              <strong>{ROLES[index]}</strong> <span class="muted">{visible(name)}</span>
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
