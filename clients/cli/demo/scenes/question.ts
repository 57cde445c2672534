import { call, pick } from '../script.ts';
import type { Scene } from '../stage.ts';

const QUESTION = 'Where is the retry logic in this repo?';

export const question: Scene = {
  title: 'A question, answered with tools',

  script: {
    *[QUESTION]() {
      const [hits] = yield [call('grep', { pattern: 'retry\\(', path: 'src' })];
      const [path, line] = pick(hits, /^(.+?):(\d+):.*function retry/m);
      const [caller] = pick(hits, /^(.+?:\d+):.*return retry/m);
      const [source] = yield [call('read', { path })];
      const [comment] = pick(source, /\/\*\* (.+) \*\//);
      return `It is retry(), at ${path}:${line}, and it is called from ${caller}.\nIn its own words: "${comment}"`;
    },
  },

  async play(stage) {
    const session = await stage.newSession();
    await stage.watch(await stage.send(session, QUESTION));
    const results = (await stage.log(session)).filter((event) => event.type === 'tool_result' && !event.failed);
    stage.check(results.length > 0, 'The model looked at the project with tools before it answered.');
  },
};
