/** A worker. It holds one engine and one input, and answers one question at a time. */

import { initSync } from "recordscope";
import { NeedsFullEngine, speakAsPage } from "recordscope/browse";
import { describeError } from "../format.ts";
import type { Settings, Source } from "../inputs/source.ts";
import { Opened, type Tell } from "./opened.ts";
import * as questions from "./questions.ts";

export type Request =
  | { module: WebAssembly.Module; source: Source }
  /** `settings` are sent only when they change, since schemas take time to compile. */
  | { name: keyof typeof questions; args: unknown; settings: Settings | undefined };

export type Reply =
  | { partial: unknown; bytes: number }
  | { answer: unknown }
  | { error: string; kind: "refused" | "needs-full" | "crashed" };

type Question = (
  opened: Opened,
  args: unknown,
  tell: Tell<unknown>,
  ports: readonly MessagePort[],
) => unknown;

const reply = (message: Reply) => postMessage(message);
let opened: Opened;

self.onmessage = async ({ data, ports }: MessageEvent<Request>) => {
  if ("module" in data) {
    initSync(data.module);
    speakAsPage();
    opened = new Opened(data.source);
    return;
  }
  try {
    if (data.settings) opened = new Opened(opened.source, data.settings);
    // biome-ignore lint/performance/noDynamicNamespaceImportAccess: each one is needed
    const question = questions[data.name] as Question;
    const answer = question(
      opened,
      data.args,
      (partial, bytes) => reply({ partial, bytes }),
      ports,
    );
    reply({ answer: await answer });
  } catch (error) {
    reply({ error: describeError(error), kind: kindOf(error) });
  }
};

function kindOf(error: unknown) {
  // After a trap or a full stack, the engine's memory is in no known state.
  if (error instanceof WebAssembly.RuntimeError || error instanceof RangeError) return "crashed";
  return error instanceof NeedsFullEngine ? "needs-full" : "refused";
}
