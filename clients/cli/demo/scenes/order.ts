import { isDeepStrictEqual } from 'node:util';
import { call, pick, type Script } from '../script.ts';
import type { Scene } from '../stage.ts';

const script: Script = {
  *'How many attempts does a delivery get?'() {
    const [hits] = yield [call('grep', { pattern: 'MAX_ATTEMPTS = ' })];
    const [place, attempts] = pick(hits, /^(.+?:\d+):.*= (\d+)/);
    return `It gets ${attempts}, as set at ${place}.`;
  },
  *'Which HTTP statuses are retried?'() {
    const [hits] = yield [call('grep', { pattern: 'STATUSES = ' })];
    const [place, statuses] = pick(hits, /^(.+?:\d+):.*\[(.+)\]/);
    return `These are: ${statuses} (${place}).`;
  },
  *'Where are the tests?'() {
    const [paths] = yield [call('glob', { pattern: '*.test.js' })];
    return `They are in ${pick(paths, /^(.+\.js)$/m)[0]}.`;
  },
};

export const order: Scene = {
  title: 'Three messages at once, answered in order',
  script,

  async play(stage) {
    const session = await stage.newSession();
    const runs = await Promise.all(Object.keys(script).map((text) => stage.send(session, text)));
    runs.sort((a, b) => a.number - b.number);
    stage.narrate(`Sent to one session at once, and accepted as runs ${runs.map((run) => run.number).join(', ')}.`);
    for (const run of runs) await stage.watch(run);

    const edges = ['run_start', 'run_end'];
    const logged = (await stage.log(session)).filter(({ type }) => edges.includes(type));
    const inOrder = isDeepStrictEqual(
      logged.map(({ type, runId }) => [type, runId]),
      runs.flatMap(({ id }) => edges.map((type) => [type, id])),
    );
    stage.check(inOrder, 'The runs took their turns in order of acceptance, and no two overlapped.');
  },
};
