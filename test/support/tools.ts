import { execFileSync, spawnSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import type { Approval, Decision } from '../../server/contract/approvals.ts';
import type { JsonObject, Page } from '../../server/contract/common.ts';
import type { Run } from '../../server/contract/runs.ts';
import { callTools, fakeModel, say } from './fake-model.ts';
import { type SetUp, startSpool } from './spool.ts';

export type Call = [name: string, input: object | string];
/** A failure is wrapped, so that it equals no text. */
export type Result = string | { failed: string };

export const failure = (words: RegExp) => ({ failed: expect.stringMatching(words) });
export const textOf = (result: Result | undefined): string =>
  typeof result === 'object' ? result.failed : `${result}`;

export const hasSandbox =
  process.platform === 'darwin' ||
  spawnSync('bwrap', ['--unshare-all', '--ro-bind', '/', '/', '--proc', '/proc', 'socat', '-V']).status === 0;

/** The living processes whose command line holds `words`. */
export const processesWith = (words: string): string[] =>
  execFileSync('ps', ['-Aww', '-o', 'pid=,args='], { encoding: 'utf8' })
    .split('\n')
    .filter((line) => line.includes(words));

/** A daemon whose model makes the calls that a test gives it, one step for each message. */
export async function setUpTools(setUp: SetUp = {}) {
  const steps: Call[][] = [];
  const model = await fakeModel(({ afterTools, lastUserText }) => {
    const calls = afterTools ? undefined : steps[Number(lastUserText)];
    return calls ? callTools(calls.map(([name, input]) => ({ name, arguments: input }))) : say('Done.');
  });
  const spool = await startSpool({ model, ...setUp });

  async function openSession(config?: JsonObject, workspace = spool.workspace) {
    const session = await spool.createSession(config, { workspace });
    const send = (calls: Call[], env: Record<string, string> = {}) =>
      spool.send(session, String(steps.push(calls) - 1), { env: { ...spool.env, ...env } });

    /** In the order of the calls. */
    async function resultsOf(run: Run): Promise<Result[]> {
      expect(await spool.wait(run)).toMatchObject({ status: 'done' });
      const events = (await spool.events(session)).filter(({ runId }) => runId === run.id);
      const calls = events.flatMap((event) => (event.type === 'reply' ? event.calls : []));
      const stored = events.filter((event) => event.type === 'tool_result');
      return calls.map(({ id }) => {
        const { text = '', failed = false } = stored.find(({ callId }) => callId === id) ?? {};
        return failed ? { failed: text } : text;
      });
    }
    const results = async (calls: Call[], env?: Record<string, string>) => resultsOf(await send(calls, env));
    const call = async (name: string, input: object) => (await results([[name, input]]))[0];
    const shell = (command: string, more: object = {}) => call('shell', { command, ...more });

    /** Makes a call that must wait for a person, and answers it. */
    async function callAndAnswer(call: Call, decision: Decision, beforeAnswer?: () => void) {
      const run = await send([call]);
      expect(await spool.wait(run)).toMatchObject({ status: 'waiting', needsPerson: true });
      const { items } = await spool.api<Page<Approval>>('GET /v1/approvals');
      const approval = items.find(({ runId }) => runId === run.id);
      beforeAnswer?.();
      await spool.api(`POST /v1/approvals/${approval?.id}`, { decision });
      return { approval, result: (await resultsOf(run))[0] };
    }
    return { ...session, send, resultsOf, results, call, shell, callAndAnswer };
  }

  const path = (name: string) => join(spool.workspace, name);
  const content = (name: string) => readFileSync(path(name), 'utf8');
  return { spool, model, openSession, path, content };
}
