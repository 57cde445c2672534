import { readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { Verification } from '../../../sdk/index.ts';
import { call, pick, type Script } from '../script.ts';
import type { Scene } from '../stage.ts';

const FILE = 'src/deliver.js';
const QUESTION = 'Why does that matter?';

const script: Script = {
  *'# Re-review'() {
    const [hits] = yield [call('grep', { pattern: 'STATUSES = ' })];
    pick(hits, /429/);
    return JSON.stringify({ verdict: 'GREEN' });
  },
  *'# Criteria'() {
    const [hits] = yield [call('grep', { pattern: 'STATUSES = ' })];
    const [path, line, statuses] = pick(hits, /^(.+?):(\d+):.*\[(.+)\]/);
    const title = 'A busy receiver is not tried again';
    const detail = `README.md promises a retry on 429, and the list holds only ${statuses}.`;
    return JSON.stringify({ verdict: 'RED', findings: [{ priority: 'P1', path, line: Number(line), title, detail }] });
  },
  *[QUESTION]() {
    const [hits] = yield [call('grep', { pattern: '!shouldRetry' })];
    return `${pick(hits, /^(.+?:\d+):/)[0]} throws at once for any other status, so one rate limit loses the event.`;
  },
  *'Fix this finding'() {
    const [source] = yield [call('read', { path: FILE })];
    const [old = ''] = pick(source, /(\[408, )/);
    yield [call('edit', { path: FILE, old, new: `${old}429, ` })];
    return 'I put 429 back among the statuses that are retried.';
  },
};

export const review: Scene = {
  title: 'A review that is paid for once, and can be questioned',
  script,

  async play(stage) {
    const { client, project: workspace } = stage.props;
    // It throws if the workspace would be some repository around the scratch folder.
    await stage.newSession();
    const verify = async (): Promise<Verification> => {
      stage.narrate('$ spool verify');
      return stage.show(await client.call('POST /v1/verifications', { body: { workspace, env: client.env } }));
    };

    stage.narrate(`spool.toml asks a reviewer to hold src against the README. Someone drops 429 from ${FILE}.`);
    writeFileSync(join(workspace, FILE), readFileSync(join(workspace, FILE), 'utf8').replace('429, ', ''));
    const [red] = (await verify()).checks;
    const isFound = red?.status === 'RED' && red.findings.some(({ path }) => path === FILE);
    stage.check(isFound, `The review is RED, with a finding in ${FILE}.`);

    stage.narrate(`$ spool session send ${red?.id} "${QUESTION}"`);
    const followUp = await stage.watch(await client.send(red?.id ?? '', { input: QUESTION }));
    stage.check(followUp.sessionId === red?.sessionId, 'The reviewer answered in the conversation of its review.');

    stage.narrate('$ spool fix');
    const { run } = await client.call('POST /v1/fixes', { body: { workspace, env: client.env } });
    await stage.watch(run);
    const fixed = await client.call('GET /v1/fixes/:id', { params: { id: run.id }, query: { wait: 'run' } });
    const green = fixed.verifications[0] && (await stage.show(fixed.verifications[0]));
    stage.check(green?.status === 'GREEN', 'The fix was reviewed again, and is GREEN.');

    const { status, checks, usage } = await verify();
    const isFree = status === 'GREEN' && usage.inputTokens === 0 && checks.every(({ source }) => source === 'reused');
    stage.check(isFree, 'With nothing changed, the verdict was reused, and no model was called.');
  },
};
