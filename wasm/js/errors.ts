import type { Finding } from "./generated/reports.js";

function describe({ code, file, start, end, message, fix }: Finding): string {
  const place = [file, start === null ? null : `bytes ${start}..${end}`].filter(Boolean);
  return `${code}${place.length > 0 ? ` (${place.join(", ")})` : ""}: ${message} ${fix}`;
}

/** The data is damaged. `finding` says where, and what to do. */
export class DataError extends Error {
  override readonly name: string = "DataError";
  readonly finding: Finding;

  constructor(finding: Finding) {
    super(describe(finding));
    this.finding = finding;
  }
}

/** The data cannot be written as asked, and nothing was. `finding.code` says why. */
export class RefusalError extends DataError {
  override readonly name: string = "RefusalError";
}

/** The reading engine is loaded, and cannot do this. */
export class NeedsFullEngine extends TypeError {}

/** @internal What becomes of a warning without `onWarning`: Node's own channel, or the console. */
export function warn(finding: Finding): void {
  const warning = Object.assign(new Error(describe(finding)), { name: "DataWarning", finding });
  if (typeof globalThis.process?.emitWarning === "function") process.emitWarning(warning);
  else console.warn(warning);
}
