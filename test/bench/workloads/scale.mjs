import assert from 'node:assert/strict';
import { cpSync } from 'node:fs';
import { join } from 'node:path';
import { finished } from 'node:stream/promises';
import spoolIn from '../drivers/spool.mjs';
import { paragraphs } from '../lib/corpus.mjs';
import { probing } from '../lib/probe.mjs';
import { atMost } from '../lib/report.mjs';
import { medians, range } from '../lib/time.mjs';
import { lengthenSession, multiplySessions } from './multiply.mjs';

const SESSIONS = 100;
const EVENTS_A_SESSION = 100;
const RARE_WORD = 'zebrafish';

/** Real turns of real prose. Gives the sessions' ids. */
async function converse(spool, box) {
  const prose = paragraphs();
  let said = 0;
  const next = () => prose[said++ % prose.length];
  const made = await Promise.all(range(SESSIONS).map(() => spool.api('/v1/sessions', { workspace: box.work })));
  const ids = made.map(({ id }) => id);
  while ((await spool.api(`/v1/sessions/${ids[0]}`)).lastSeq < EVENTS_A_SESSION) {
    await box.script({ text: next() });
    await Promise.all(ids.map((id) => spool.send(id, next())));
  }
  return ids;
}

/** Each has its path, its body and by how much it may slow down. The workspace and the session are the oldest. */
function requests(id, workspace) {
  const here = `workspace=${encodeURIComponent(workspace)}`;
  return {
    List: { path: '/v1/sessions' },
    'List one workspace': { path: `/v1/sessions?${here}` },
    Show: { path: `/v1/sessions/${id}/events` },
    Summary: { path: `/v1/sessions/${id}/summary` },
    'Search for a rare word': { path: `/v1/search?q=${RARE_WORD}` },
    'Search for a rare and a common word': { path: `/v1/search?q=the+${RARE_WORD}` },
    'Search for a common word': { path: '/v1/search?q=the', factor: 5 },
    'Search one workspace for a common word': { path: `/v1/search?q=the&${here}`, factor: 5 },
    Fork: { path: `/v1/sessions/${id}/fork`, body: {} },
  };
}

async function compare(small, large, id, box) {
  for (const spool of [small, large]) {
    await spool.start();
    await spool.send(id, `Where is the ${RARE_WORD}?`);
    assert.equal((await spool.api(`/v1/search?q=${RARE_WORD}`)).items.length, 1);
  }
  const rows = {};
  for (const [name, { path, body, factor = 2 }] of Object.entries(requests(id, box.work))) {
    const [few, many] = await medians(21, [() => small.api(path, body), () => large.api(path, body)]);
    rows[`${name}, with a million events, ms`] = atMost(many, factor * few, `≤ ${factor} × with a hundredth`);
  }
  return rows;
}

async function timeExport(spool, id) {
  await spool.stop();
  lengthenSession(spool.home, id, 100_000);
  await spool.start();
  await spool.api(`/v1/sessions/${id}`);
  return probing(spool, 'an export of 100,000 events', async () => {
    const response = await spool.stream(`/v1/sessions/${id}/export`);
    assert.equal(response.statusCode, 200);
    await finished(response.resume());
  });
}

export async function scale(small, box) {
  await small.start();
  const [id, other] = await converse(small, box);
  await small.stop();
  const large = spoolIn({ ...box, home: join(box.root, 'large') });
  cpSync(small.home, large.home, { recursive: true });
  multiplySessions(large.home, 100);
  try {
    return { ...(await compare(small, large, id, box)), ...(await timeExport(large, other)) };
  } finally {
    await large.stop('SIGKILL');
  }
}
