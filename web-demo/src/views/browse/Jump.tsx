import { useKept, useSession } from "../../engine/session.ts";
import type { Browsing } from "../../engine/useBrowsing.ts";
import { time, visible } from "../../format.ts";
import { blocksOf, type Goal, partitionName } from "../../inputs/goal.ts";
import { offsetFrom } from "../../inputs/query.ts";
import { Button, Form } from "../../widgets/controls.tsx";
import { useShortcut } from "../../widgets/useShortcut.ts";

const OFFERED_PARTITIONS = 6;

/** An offset or a time is meant in `partition`, unless the user names another before it. */
export function Jump(props: {
  partition: string | undefined;
  attempt(work: Promise<unknown>): void;
}) {
  const { engine, move, amend } = useSession();
  const [box, [text, setText]] = [useShortcut("g"), useKept("jump", "")];
  async function go() {
    const [, named, rest = ""] =
      text.trim().match(/^(?:([a-z_][\w.-]*-\d+)(?:[\s:@]+|$))?(.*)/is) ?? [];
    const partition = named ?? props.partition;
    amend({ goal: undefined });
    // A bare number is an offset; `@` before it makes it epoch milliseconds.
    const goal = /^[\d,_]*$/.test(rest)
      ? { offset: offsetFrom(rest || "0") }
      : { time: await engine.ask("parseTime", rest.replace(/^@/, "")).catch(withSign) };
    move({ goal: { ...goal, partition } });
  }
  return (
    <Form class="box jump" onSubmit={() => props.attempt(go())}>
      <input
        ref={box}
        aria-label="Go to an offset or a time"
        placeholder="Go to offset or time"
        spellcheck={false}
        value={text}
        onInput={({ currentTarget }) => setText(currentTarget.value)}
      />
      <kbd>g</kbd>
    </Form>
  );
}

function withSign(error: Error): never {
  throw new Error(
    `${error.message}. Here a number is an offset, and milliseconds come after \`@\`.`,
  );
}

/** Says no more of a goal than the scan has shown. */
export function Unreached({ browsing }: { browsing: Browsing }) {
  const { amend } = useSession();
  const { unreached: goal, index, isFiltered } = browsing;
  if (!goal) return null;
  if (index.state === "running")
    return <output class="muted">Waiting for the scan to reach {describe(goal)}…</output>;
  if (index.state !== "done") {
    return (
      <div class="toolbar-row">
        <output class="muted">The scan ended before it reached {describe(goal)}.</output>
        <Button class="link" onClick={index.retry}>
          Scan again
        </Button>
      </div>
    );
  }
  const elsewhere = new Set(
    goal.partition
      ? index.value?.blocks
          .filter((it) => it.topic !== null && blocksOf({ ...goal, partition: undefined }, [it])[0])
          .map(partitionName)
      : [],
  );
  const isThere = index.value?.blocks.some(
    (it) => blocksOf({ partition: goal.partition }, [it])[0],
  );
  if (goal.partition && !isThere && !isFiltered)
    return <output class="muted">The input has no record of {visible(goal.partition)}.</output>;
  const whose = goal.partition ? ` of ${visible(goal.partition)}` : "";
  return (
    <div class="toolbar-row wrap">
      <output class="muted">
        No record{whose}
        {isFiltered && " that matches"} is {goal.frames ? "in" : "at or after"} {describe(goal)}.
        {elsewhere.size > 0 && " There is one in:"}
      </output>
      {[...elsewhere].slice(0, OFFERED_PARTITIONS).map((partition) => (
        <Button
          key={partition}
          class="link"
          onClick={() => amend({ goal: { ...goal, partition } })}
        >
          {visible(partition)}
        </Button>
      ))}
    </div>
  );
}

function describe(goal: Goal): string {
  if (goal.frames) return "that call";
  if (goal.offset !== undefined) return `offset ${goal.offset}`;
  return goal.time === undefined ? "that place" : `${time(goal.time)} UTC`;
}
