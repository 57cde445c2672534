import { atMost } from './report.mjs';
import { timed } from './time.mjs';

const EVERY_MS = 10;

/**
 * Does `work`, and gives how long small requests took meanwhile, the slowest last. They leave on a clock, answered
 * or not: if each waited for the last, a long stall would count only once.
 */
export async function probed(spool, work) {
  const probe = () => timed(() => spool.api('/v1/runs?limit=1'));
  const probes = [probe()];
  const clock = setInterval(() => probes.push(probe()), EVERY_MS);
  await work().finally(() => clearInterval(clock));
  return (await Promise.all(probes)).sort((a, b) => a - b);
}

/** The same, as rows. */
export async function probing(spool, what, work) {
  const times = await probed(spool, work);
  const p99 = times[Math.ceil(times.length * 0.99) - 1];
  return {
    [`A small request during ${what}, p99, ms`]: atMost(p99, 50, '≤ 50 ms'),
    [`A small request during ${what}, slowest, ms`]: times.at(-1),
  };
}
