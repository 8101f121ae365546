import type { ComponentChildren } from "preact";
import { useState } from "preact/hooks";
import { useSession } from "../engine/session.ts";
import { Button } from "../widgets/controls.tsx";
import { Tabs } from "../widgets/Tabs.tsx";

interface Props {
  verdict: ComponentChildren;
  tabs: string[];
  notes?: Partial<Record<string, ComponentChildren>>;
  children(tab: string): ComponentChildren;
}

/** The verdict at the side, where it stays in sight, and one view beside it. */
export function Workspace({ verdict, tabs, notes, children }: Props) {
  const { spot, move } = useSession();
  const tab = tabs.find((it) => it === spot.tab) ?? tabs[0] ?? "";
  function onTab(next: string) {
    const [list, row] = [spot.list ?? "Records", spot.selection?.row];
    const isOtherTable = (next === "Records" || next === "Batches") && next !== list;
    // The other table opens at the same place.
    const goal = list === "Records" ? { record: row } : { batch: row };
    const place = row ? { goal, selection: { span: spot.selection?.span } } : {};
    if (next !== tab) move({ tab: next, ...(isOtherTable && { list: next, ...place }) });
  }
  const [isOpen, setOpen] = useState(true);
  return (
    <main class="workspace">
      <section class="verdict" aria-label="Verdict" tabIndex={0} hidden={!isOpen}>
        {verdict}
      </section>
      <div class="views">
        <nav class="tab-bar" aria-label="Views">
          <Button
            class="quiet"
            icon="sidebar"
            label={isOpen ? "Hide the verdict" : "Show the verdict"}
            onClick={() => setOpen(!isOpen)}
          />
          <Tabs label="Views" tabs={tabs} notes={notes} current={tab} onChange={onTab} />
        </nav>
        <div class="view" role="tabpanel" aria-label={tab}>
          {children(tab)}
        </div>
      </div>
    </main>
  );
}

/** A view that scrolls as a document does. */
export function Page({ children }: { children: ComponentChildren }) {
  return (
    <div class="page" tabIndex={0}>
      {children}
    </div>
  );
}

export function Section(props: {
  title: string;
  note?: ComponentChildren;
  children: ComponentChildren;
}) {
  return (
    <section class="section" aria-label={props.title}>
      <header>
        <h3>{props.title}</h3>
        {props.note && <p class="muted">{props.note}</p>}
      </header>
      {props.children}
    </section>
  );
}
