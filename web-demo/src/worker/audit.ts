/** Questions about records whose bytes are intact: an audit, and the comparison with a copy. */

import { diff } from "recordscope";
import type { Source } from "../inputs/source.ts";
import { everyFewBytes, type Opened, type Tell } from "./opened.ts";

export interface AuditArgs {
  identity?: string;
  orderBy?: string;
}

export function audit({ log }: Opened, args: AuditArgs, tell: Tell<undefined>) {
  return log.audit({ ...args, onProgress: everyFewBytes(tell) });
}

export interface CopyArgs {
  other: Source;
  topic?: string;
  copyTopic?: string;
  /** Tells two drops of the same names apart. */
  count: number;
}

export function compareCopy(opened: Opened, args: CopyArgs, tell: Tell<undefined>) {
  const { other, topic, copyTopic } = args;
  const options = { topic, copyTopic, onProgress: everyFewBytes(tell) };
  return diff(opened.log, opened.beside(other).log, { content: true, ...options });
}
