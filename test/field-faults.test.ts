// Faults that users met in similar products, and that span several features. The others stand beside their feature.
import { expect, test } from 'vitest';
import { callTool, fail, fakeModel, say } from './support/fake-model.ts';
import { writeFiles } from './support/files.ts';
import { asksForSummary, transitionsOf } from './support/long-task.ts';
import { startSpool } from './support/spool.ts';

test('signed thinking outlives an edit of AGENTS.md, which is appended, and is dropped by a compaction', async () => {
  const model = await fakeModel(
    (request) => {
      if (asksForSummary(request)) return say('A summary.');
      const reasoning = `Thinking about ${request.lastUserText}.`;
      return request.afterTools ? say('Done.', { reasoning }) : callTool('list', {}, { reasoning });
    },
    { prefixBreaks: 1 },
  );
  const spool = await startSpool({ model, wire: 'messages', files: { 'AGENTS.md': 'Old rules.' } });
  const session = await spool.createSession();
  await spool.ask(session, 'one');

  writeFiles(spool.workspace, { 'AGENTS.md': 'New rules.' });
  await spool.ask(session, 'two');
  expect(model.breaks).toEqual([]);
  expect(model.last.raw).toMatch(/Old rules.*Thinking about one.*New rules.*Thinking about two/);

  await spool.api(`POST /v1/sessions/${session.id}/compact?wait=true`, {});
  expect((await spool.ask(session, 'three')).answer).toBe('Done.');
  expect(model.last.raw).toMatch(/New rules.*Thinking about three/);
  expect(model.last.raw).not.toMatch(/Old rules|Thinking about (one|two)/);
});

test("llama.cpp's own word for an overflow, below the configured window, leads to one compaction and a retry", async () => {
  const error = { type: 'exceed_context_size_error', message: 'try increasing it', n_ctx: 16_384 };
  const script = [say('word '.repeat(12_000)), fail(400, { error }), say('A summary.'), say('Done.')];
  const model = await fakeModel(script, { prefixBreaks: 2 });
  const spool = await startSpool({ model, wire: 'chat' });
  const session = await spool.createSession({ context_window: 100_000 });
  await spool.ask(session, 'one');

  expect((await spool.ask(session, 'two')).answer).toBe('Done.');
  expect(await transitionsOf(spool, session)).toMatchObject([{ kind: 'compaction' }]);
});
