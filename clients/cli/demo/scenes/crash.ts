import { call, pick } from '../script.ts';
import type { Scene } from '../stage.ts';

const QUESTION = 'Read the tests of the retry logic, and explain each one.';
const KILL_AFTER_CHARACTERS = 60;

export const crash: Scene = {
  title: 'kill -9 in the middle of an answer',

  script: {
    *[QUESTION]() {
      const [paths] = yield [call('glob', { pattern: '*retry*.test.js' })];
      const [path] = pick(paths, /^(.+\.js)$/m);
      const [source = ''] = yield [call('read', { path })];
      const tests = [...source.matchAll(/^(\d+)\ttest\('(.+?)'/gm)];
      const lines = tests.map(([, line, name]) => `- line ${line} checks that it ${name}`);
      return [`${path} holds ${tests.length} tests of retry():`, ...lines].join('\n');
    },
  },

  async play(stage) {
    const { client, scriptedModel } = stage.props;
    const session = await stage.newSession();
    const { pid } = await client.daemon.start();
    if (scriptedModel) scriptedModel.stallNextAnswer = true;

    let killedAt = Number.POSITIVE_INFINITY;
    await stage.watch(await stage.send(session, QUESTION), (event) => {
      if (event.type !== 'delta' || event.channel !== 'text' || Number.isFinite(killedAt)) return;
      if (event.offset + event.text.length < KILL_AFTER_CHARACTERS) return;
      process.kill(pid, 'SIGKILL');
      killedAt = Date.now();
      stage.narrate(`$ kill -9 ${pid}`);
    });

    const successor = await client.daemon.start();
    const log = await stage.log(session);
    const answers = log.filter((event) => event.type === 'reply' && event.calls.length === 0);
    const resumed = successor.pid !== pid && answers.some(({ at }) => Date.parse(at) > killedAt);
    stage.check(resumed, `A new daemon (pid ${successor.pid}) finished the run that the kill cut off.`);
    const messages = log.filter(({ type }) => type === 'message');
    stage.check(messages.length === 1 && answers.length === 1, 'The session holds the question once, and one answer.');
  },
};
