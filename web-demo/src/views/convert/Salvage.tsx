import { outputName } from "../../assets.ts";
import { useKept, useSession } from "../../engine/session.ts";
import { useAnswer } from "../../engine/useAnswer.ts";
import { count, plural, range } from "../../format.ts";
import { Button } from "../../widgets/controls.tsx";
import { Facts } from "../../widgets/Data.tsx";
import type { Identity } from "../../worker/input.ts";
import { Section } from "../Workspace.tsx";
import { Output } from "./Output.tsx";

const SHOWN_RUNS = 12;
/** What the archive's names have room for. */
const LONGEST_FOLDER = 60;

/** Writes every intact batch. */
export function Salvage({ identity }: { identity: Identity }) {
  const { engine } = useSession();
  const [isAsked, setAsked] = useKept("salvage", false);
  const name = identity.topic === null ? "partition" : `${identity.topic}-${identity.partition}`;
  const folder =
    identity.kind === "partition" ? (name.length > LONGEST_FOLDER ? "salvaged" : name) : null;
  const answer = useAnswer("salvage", isAsked ? folder : undefined, { isScan: true });
  const report = answer.value?.report;
  const runs = (all: [bigint, bigint][]) =>
    all
      .slice(0, SHOWN_RUNS)
      .map((run) => range(...run))
      .join(", ") +
    (all.length > SHOWN_RUNS ? ` and ${count(all.length - SHOWN_RUNS)} more runs` : "");
  const cut = report?.recovery;
  return (
    <Section
      title="Salvage"
      note={`Writes every intact batch to ${folder ? "a new partition, with its indexes and epoch checkpoint" : "a new segment"}.`}
    >
      {!isAsked && (
        <div class="actions">
          <Button class="primary" onClick={() => setAsked(true)}>
            Salvage
          </Button>
        </div>
      )}
      {report && (
        <Facts
          facts={[
            ["Kept", `${plural(report.records, "record")}: offsets ${runs(report.kept)}`],
            [
              "Lost",
              (report.lost.length > 0 ? `Offsets ${runs(report.lost)}` : "Nothing") +
                (report.may_have_lost_more ? "; the damage at one end may have held more" : ""),
            ],
            [
              "A broker’s own recovery",
              cut &&
                `It would cut at byte ${count(cut.position)}${cut.offsets ? `, and lose ${plural(cut.records, "intact record")} too: offsets ${range(...cut.offsets)}` : ""}`,
            ],
          ]}
        />
      )}
      <Output
        answer={answer}
        name={outputName(
          folder ? `${name}.log` : engine.source.name,
          folder ? "-salvaged.tar" : "-salvaged.log",
        )}
      />
    </Section>
  );
}
