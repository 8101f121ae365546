/** Fields and values as a condition writes them. */

/** A column, and then the names of fields and the places in lists, from 1. */
export type Path = (string | number)[];

export function pathName([column, ...steps]: Path): string {
  const write = (step: string | number) => {
    if (typeof step === "number") return `[${step}]`;
    return /^[\p{L}_][\p{L}\d_]*$/u.test(step) ? `.${step}` : `."${step.replaceAll('"', '""')}"`;
  };
  return column + steps.map(write).join("");
}

/** The condition that a column has this value. Undefined for a struct, a list or a cut text. */
export function equalTo(column: string, json: string): string | undefined {
  if (json === "null") return `${column} is null`;
  if (/^(true|false|-?\d[\d.e+-]*)$/i.test(json)) return `${column} = ${json}`;
  if (!/^"(?:[^"\\]|\\.)*"$/.test(json)) return undefined;
  return `${column} = '${JSON.parse(json).replaceAll("'", "''")}'`;
}
