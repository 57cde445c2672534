/** Milliseconds on a clock that all processes share. */
export const now = () => Number(process.hrtime.bigint()) / 1e6;

export const range = (count) => [...Array(count).keys()];

export function median(values) {
  const sorted = values.toSorted((a, b) => a - b);
  return (sorted[(sorted.length - 1) >> 1] + sorted[sorted.length >> 1]) / 2;
}

export async function timed(action) {
  const start = now();
  await action();
  return now() - start;
}

/** The median time of each action. They take turns, so that noise falls on all alike. */
export async function medians(rounds, actions) {
  const times = actions.map(() => []);
  for (const round of range(rounds)) {
    for (const [index, action] of actions.entries()) times[index].push(await timed(() => action(round)));
  }
  return times.map(median);
}

export function within(ms, what, promise) {
  let timer;
  const late = new Promise((_, reject) => {
    timer = setTimeout(() => reject(new Error(`${what} took over ${ms} ms`)), ms);
  });
  return Promise.race([promise, late]).finally(() => clearTimeout(timer));
}
