import type { Finding } from "./types.js";

/** The data is damaged. `finding` says where, and what to do. */
export class DataError extends Error {
  override readonly name: string = "DataError";
  readonly finding: Finding;

  constructor(finding: Finding) {
    const { code, file, start, end, message, fix } = finding;
    const place = [file, start === null ? null : `bytes ${start}..${end}`].filter(Boolean);
    super(`${code}${place.length > 0 ? ` (${place.join(", ")})` : ""}: ${message} ${fix}`);
    this.finding = finding;
  }
}

/** The data cannot be written as asked, and nothing was. `finding.code` says why. */
export class RefusalError extends DataError {
  override readonly name: string = "RefusalError";
}
