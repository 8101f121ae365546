/** How every driver takes a time. */

const ROUNDS = 5;

export async function seconds(work) {
  const start = performance.now();
  await work();
  return (performance.now() - start) / 1000;
}

export const median = (times) => times.toSorted((a, b) => a - b)[times.length >> 1];

/** The median of each. They take turns, so that a busy moment of the machine hits all alike. */
export async function race(works) {
  const times = Object.entries(works).map(([name, work]) => [name, work, []]);
  for (let round = 0; round < ROUNDS; round++)
    for (const [, work, own] of times) own.push(await seconds(work));
  return Object.fromEntries(times.map(([name, , own]) => [name, median(own)]));
}
