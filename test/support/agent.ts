import { expect } from 'vitest';
import type { Diff, UndoRequest, UndoResult } from '../../server/contract/changes.ts';
import type { JsonObject } from '../../server/contract/common.ts';
import { callTool, fakeModel, say } from './fake-model.ts';
import type { Files } from './files.ts';
import { startSpool } from './spool.ts';

export type Call = [name: string, input: JsonObject];
type Id = { id: string };

export const numbered = (lines: number): string => Array.from({ length: lines }, (_, at) => `line ${at}\n`).join('');

/** A daemon whose model makes the calls that a test hands it, one a step. */
export async function startAgent(files: Files = {}, config: JsonObject = {}) {
  const scripts = new Map<string, Call[]>();
  const model = await fakeModel(({ lastUserText }) => {
    const call = scripts.get(lastUserText)?.shift();
    return call ? callTool(...call) : say('Done.');
  });
  const spool = await startSpool({ model, files, config: { permissions: 'full-access', ...config } });
  /** The message that makes the model make these calls. */
  const prompt = (calls: Call[]) => {
    const text = `task ${scripts.size}`;
    scripts.set(text, [...calls]);
    return text;
  };
  const start = (session: Id, calls: Call[]) => spool.send(session, prompt(calls), { env: spool.env });
  return {
    ...{ spool, model, root: spool.workspace, prompt, start },
    async act(session: Id, calls: Call[]) {
      const run = await spool.wait(await start(session, calls));
      expect(run).toMatchObject({ status: 'done' });
      expect((await spool.eventsOfType(session, 'tool_result')).filter(({ failed }) => failed)).toEqual([]);
    },
    diff: ({ id }: Id, run?: string) => spool.api<Diff>(`GET /v1/sessions/${id}/diff${run ? `?run=${run}` : ''}`),
    /** On a busy machine any command outside the sandbox may take long enough for undo to ask. */
    undo: ({ id }: Id, body: UndoRequest = {}) =>
      spool.api<UndoResult>(`POST /v1/sessions/${id}/undo`, { force: !config.permissions, ...body }),
  };
}
