import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { callTool, fakeModel, say } from './support/fake-model.ts';
import { startSpool } from './support/spool.ts';

const KEY = 'planted-provider-key';
const secrets = {
  MODEL_ACCESS: KEY,
  COPY_OF_IT: `x ${KEY}`,
  SPOOL_TOKEN: 'planted',
  APP_DB_PW: 'planted',
  GIT_SIGNINGKEY: 'planted',
  DB: 'Server=x;Password=planted',
  DATABASE_URL: 'postgres://user:planted@db/x',
  REMOTE: 'https://planted0123456789@host/x',
  STRIPE: 'sk_live_planted0123456789',
  HF: 'hf_planted0123456789',
};
const harmless = {
  GIT_AUTHOR_NAME: 'Ann',
  VIRTUAL_ENV: '/v',
  KEYBOARD: 'fr',
  npm_config_user_agent: 'npm/11',
  ORIGIN: 'ssh://git@host/x',
};

test('a planted key is in no file of the state folder, no export, no lockfile and no command', async () => {
  const model = await fakeModel([callTool('shell', { command: 'env' }), say('done')], { key: KEY });
  const config = { permissions: 'full-access', shell: { pass_env: ['MODEL_ACCESS', 'NPM_TOKEN'] } };
  const spool = await startSpool({ model, provider: { api_key_env: 'MODEL_ACCESS' }, config });

  const { code } = await spool.cli(['run', 'hi'], { env: { ...secrets, ...harmless, NPM_TOKEN: 'let-through' } });

  expect(code).toBe(0);
  const [environment = ''] = model.requests[1]?.toolResults ?? [];
  for (const [name, value] of Object.entries({ ...harmless, NPM_TOKEN: 'let-through' }))
    expect(environment).toContain(`${name}=${value}\n`);
  const printed = await Promise.all(
    [['export', '--json'], ['lock']].map(async (words) => (await spool.cli(['session', ...words, 'last'])).stdout),
  );
  const files = readdirSync(spool.home, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const stored = files.map(({ parentPath, name }) => readFileSync(join(parentPath, name), 'latin1'));
  expect(stored.join()).toContain('GIT_AUTHOR_NAME');
  expect([environment, ...printed, ...stored].join().match(/.{0,30}planted.{0,30}/g)).toBeNull();
});
