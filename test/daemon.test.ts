import { cpSync, existsSync, readdirSync, readFileSync, statSync, symlinkSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import Database from 'better-sqlite3';
import { describe, expect, test } from 'vitest';
import type { DoctorCheck } from '../server/contract/daemon.ts';
import { limits } from '../server/contract/limits.ts';
import { routes } from '../server/contract/routes.ts';
import { fail, fakeModel, hang, say } from './support/fake-model.ts';
import { scratchFolder } from './support/files.ts';
import { eventually, program, startSpool, type TestSpool } from './support/spool.ts';

const filesUnder = (folder: string): string[] =>
  readdirSync(folder, { recursive: true, encoding: 'utf8' })
    .map((name) => join(folder, name))
    .filter((path) => statSync(path).isFile());

async function doctorSays(spool: TestSpool, name: string): Promise<DoctorCheck | undefined> {
  return (await spool.api<{ checks: DoctorCheck[] }>('GET /v1/doctor')).checks.find((check) => check.name === name);
}

describe('guards', () => {
  test('every route refuses a foreign Host or Origin, and all but health and the login want the token', async () => {
    const spool = await startSpool();
    const { url, token } = spool.daemon;
    // fetch would not send another Host.
    const call = (route: string, headers: Record<string, string>) =>
      new Promise<string>((resolve) => {
        const [method, path = ''] = route.split(' ');
        request(url + path.replace(/:\w+/g, 'x'), { method, headers }, (response) => {
          response.destroy();
          resolve(`${response.statusCode} ${response.headers['access-control-allow-origin']}`);
        }).end();
      });
    const authorization = `Bearer ${token}`;
    const open: Record<string, number> = {
      'GET /v1/health': 200,
      'POST /v1/web/login': 400,
      'POST /v1/web/proof': 400,
    };

    for (const route of [...Object.keys(routes), 'GET /unknown', 'OPTIONS /v1/sessions']) {
      const withoutToken = `${open[route] ?? 401} undefined`;
      expect(await call(route, {}), route).toBe(withoutToken);
      expect(await call(route, { authorization: `Bearer ${'x'.repeat(token.length)}` }), route).toBe(withoutToken);
      expect(await call(route, { authorization, host: 'rebound.example' }), route).toBe('403 undefined');
      expect(await call(route, { authorization, origin: 'http://127.0.0.1:1' }), route).toBe('403 undefined');
      expect(await call(route, { authorization, origin: 'null' }), route).toBe('403 undefined');
    }
    expect(await call('GET /v1/sessions', { authorization, origin: url })).toBe('200 undefined');
  });

  test("the state folder is its owner's alone, and holds no key; the log holds no prompt either", async () => {
    const model = await fakeModel([say('fine'), fail(400, { error: { message: 'I dislike planted-prompt' } })]);
    const spool = await startSpool({ model, provider: { api_key_env: 'FAKE_KEY' } });
    const session = await spool.createSession(undefined, { env: { FAKE_KEY: 'planted-key' } });
    for (const _ of [1, 2]) await spool.ask(session, 'planted-prompt', { env: { FAKE_KEY: 'planted-key' } });
    const log = join(spool.home, 'logs/daemon.log');
    await eventually(() => expect(readFileSync(log, 'utf8')).toContain('run failed'));

    expect(statSync(spool.home).mode & 0o777).toBe(0o700);
    for (const path of filesUnder(spool.home).filter((path) => !path.endsWith('config.toml'))) {
      expect(statSync(path).mode & 0o777, path).toBe(0o600);
      expect(readFileSync(path).includes('planted-key'), path).toBe(false);
    }
    expect(readFileSync(log, 'utf8')).not.toContain('planted-prompt');
  });
});

test('the OpenAPI document describes every route', async () => {
  const spool = await startSpool();
  const { paths } = await spool.api<{ paths: Record<string, Record<string, unknown>> }>('GET /v1/openapi.json');
  const described = Object.entries(paths).flatMap(([path, item]) =>
    Object.keys(item).map((method) => `${method.toUpperCase()} ${path.replace(/\{(\w+)\}/g, ':$1')}`),
  );
  expect(described.sort()).toEqual(Object.keys(routes).sort());
  expect(paths['/v1/sessions/{id}/runs']?.post).toMatchObject({
    requestBody: { content: { 'application/json': { schema: { required: ['input'] } } } },
    responses: { 202: {} },
  });
});

test('bad input gets a fitting status, its cause and a next step, and writes nothing', async () => {
  const spool = await startSpool({ model: await fakeModel([]) });
  const session = await spool.createSession();
  const send = `POST /v1/sessions/${session.id}/runs`;
  const { workspace } = spool;
  const cases: [string, unknown, number, string, RegExp][] = [
    ['POST /v1/sessions', { workspace: join(workspace, 'gone') }, 400, 'workspace_missing', /gone does not exist/],
    ['POST /v1/sessions', { workspace: 'relative' }, 400, 'invalid_request', /workspace: expected an absolute path/],
    ['POST /v1/sessions', { workspace, config: { modle: 'a/b' } }, 400, 'invalid_config', /modle.*Did you mean model/],
    ['POST /v1/sessions', { workspace, config: { model: 'opnai/x' } }, 400, 'unknown_provider', /Did you mean openai/],
    [
      'POST /v1/sessions',
      { workspace, config: { budget: { timeout: '30' } } },
      400,
      'invalid_config',
      /budget.timeout.*unit/,
    ],
    [
      'POST /v1/sessions',
      { workspace, config: { output_schema: { type: 'objet' } } },
      400,
      'invalid_config',
      /JSON Schema/,
    ],
    [send, { input: ' \n' }, 400, 'invalid_request', /empty/],
    [send, { input: 7 }, 400, 'invalid_request', /input: expected text/],
    [send, { input: 'hi', busy: 'later' }, 400, 'invalid_request', /busy: expected one of/],
    [send, { input: [{ type: 'image', data: 'bm90IGFuIGltYWdl' }] }, 400, 'invalid_image', /Image 1/],
    [send, { input: 'x'.repeat(limits.promptBytes + 1) }, 413, 'too_large', /message is over/],
    ['POST /v1/sessions/ffff/runs', { input: 'hi' }, 404, 'session_not_found', /"ffff"/],
    ['GET /v1/runs/run_1', undefined, 404, 'run_not_found', /"run_1"/],
    ['GET /v1/sessions?limit=0', undefined, 400, 'invalid_request', /limit/],
    ['GET /v1/sessions/%zz', undefined, 400, 'invalid_request', /url/],
  ];
  for (const [route, body, status, code, message] of cases) {
    expect(await spool.refusal(route, body), route).toEqual({
      status,
      code,
      message: expect.stringMatching(message),
      hint: expect.stringMatching(/\w/),
    });
  }

  const post = (headers: Record<string, string>, body: string) =>
    new Promise((resolve) => {
      const options = { method: 'POST', headers: { authorization: `Bearer ${spool.daemon.token}`, ...headers } };
      request(spool.daemon.url + send.slice(5), options, (response) => resolve(response.resume().statusCode)).end(body);
    });
  const json = { 'content-type': 'application/json' };
  expect(await post(json, '{"input": ')).toBe(400);
  expect(await post({ 'content-type': 'application/x-www-form-urlencoded' }, 'input=hi')).toBe(400);
  expect(await post({ ...json, 'content-length': `${limits.bodyBytes + 1}` }, '{')).toBe(413);

  expect(await spool.api('GET /v1/runs')).toEqual({ items: [], next: null });
  expect(await spool.api('GET /v1/sessions')).toEqual({ items: [session], next: null });
});

describe('the store', () => {
  async function usedStore() {
    const spool = await startSpool({ model: await fakeModel([say('kept')]) });
    const run = await spool.ask(await spool.createSession(), 'hi');
    await spool.kill('SIGTERM');
    return { spool, run, path: join(spool.home, 'spool.db') };
  }

  /** A later release: this one, with one more migration. */
  function releaseWith(migration: string): string {
    const root = scratchFolder();
    for (const name of ['dist', 'migrations', 'package.json'])
      cpSync(join(program, '../..', name), join(root, name), { recursive: true });
    symlinkSync(join(program, '../../node_modules'), join(root, 'node_modules'));
    writeFileSync(join(root, 'migrations/999-later.sql'), migration);
    return join(root, 'dist/spool.js');
  }

  test('ten commands at once upgrade it once, after a backup; the older Spool then refuses it untouched', async () => {
    const { spool, run, path } = await usedStore();
    const later = releaseWith('CREATE TABLE later (x)');
    const results = await Promise.all(
      Array.from({ length: 10 }, () => spool.cli(['wait', run.id], { program: later })),
    );
    expect(results.map(({ code, stdout }) => `${code} ${stdout}`)).toEqual(Array(10).fill('0 kept\n'));
    await spool.kill('SIGTERM');

    const [backup = ''] = filesUnder(spool.home).filter((name) => name.endsWith('.bak'));
    expect(statSync(backup).mode & 0o777).toBe(0o600);
    expect(new Database(backup, { readonly: true }).prepare('SELECT id FROM runs').pluck().all()).toEqual([run.id]);

    const before = readFileSync(path);
    await spool.start();
    expect(await spool.refusal('GET /v1/sessions')).toMatchObject({
      status: 503,
      message: expect.stringContaining('newer Spool'),
    });
    await spool.kill('SIGTERM');
    expect(readFileSync(path).equals(before)).toBe(true);
  });

  test('a migration that fails leaves nothing of itself', async () => {
    const { spool, run } = await usedStore();
    const result = await spool.cli(['queue'], { program: releaseWith('DELETE FROM runs; SELECT nonsense()') });
    expect(result).toMatchObject({ code: 2, stderr: expect.stringContaining('999-later.sql') });
    await spool.killAndRestart();
    expect((await spool.run(run)).answer).toBe('kept');
  });

  test.each([
    ['its header', 0, 100],
    ['a page that a start does not read', 4096 * 5, 4096 * 6],
  ])('with damage to %s the daemon listens, doctor fails, and the file is kept', async (_, from, to) => {
    const { spool, path } = await usedStore();
    const damaged = readFileSync(path).fill('x', from, to);
    writeFileSync(path, damaged);
    await spool.start();

    expect(await doctorSays(spool, 'store')).toMatchObject({
      status: 'FAIL',
      message: expect.stringMatching(/damaged.*backup/),
    });
    await spool.kill('SIGTERM');
    expect(readFileSync(path).subarray(from, to).equals(damaged.subarray(from, to))).toBe(true);
    expect(existsSync(path)).toBe(true);
  });
});

test('a broken config.toml is reported by file and line, stops no session, and is never overwritten', async () => {
  const model = await fakeModel([say('goes on'), hang(), say('resumed')]);
  const spool = await startSpool({ model });
  const session = await spool.createSession();
  const path = join(spool.home, 'config.toml');
  const [valid, broken] = [readFileSync(path, 'utf8'), 'effort = "low"\nmodel = = 3\n'];
  writeFileSync(path, broken);

  const where = expect.stringContaining(`${path}, line 2`);
  expect(await spool.refusal('POST /v1/sessions', { workspace: spool.workspace })).toMatchObject({
    code: 'invalid_config',
    message: where,
  });
  expect(await doctorSays(spool, 'config')).toMatchObject({ status: 'FAIL', message: where });
  expect((await spool.ask(session, 'one')).answer).toBe('goes on');
  expect(await spool.eventsOfType(session, 'warning')).toMatchObject([{ message: where }]);

  const cut = await spool.send(session, 'two');
  await model.received(2);
  await spool.killAndRestart();
  expect(await spool.wait(cut)).toMatchObject({ needsPerson: true, waitingFor: { reason: 'config', message: where } });
  expect(readFileSync(path, 'utf8')).toBe(broken);

  // An editor empties the file, and writes it a moment later.
  writeFileSync(path, '');
  await spool.api('GET /v1/health');
  writeFileSync(path, `\uFEFF${valid.replaceAll('\n', '\r\n')}`);
  await model.received(3);
  expect((await spool.wait(cut)).answer).toBe('resumed');
});
