import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { limits } from '../server/contract/limits.ts';
import { callTool, fakeModel, say } from './support/fake-model.ts';
import { scratchFolder, writeFiles } from './support/files.ts';
import { initRepository } from './support/git.ts';
import { png } from './support/png.ts';
import { agent, declaring, numbered, only, verify } from './support/reviews.ts';
import { startSpool } from './support/spool.ts';

const env = { NODE_OPTIONS: '--max-old-space-size=128' };

const many = (count: number, pathOf: (index: number) => string, text: string) =>
  Object.fromEntries(Array.from({ length: count }, (_, index) => [pathOf(index), text]));

test('a session is spared too many images, skills and characters, and edits no file that is too large', async () => {
  const model = await fakeModel([callTool('edit', { path: 'large.txt', old: 'end', new: 'changed' }), say('Done.')]);
  const large = `${'x'.repeat(8 * 2 ** 20)}end`;
  const files = {
    'large.txt': large,
    'AGENTS.md': `${'a'.repeat(limits.guidanceCharacters)} past the cut`,
    ...many(limits.skills + 1, (index) => `.agents/skills/s${index}/SKILL.md`, '---\ndescription: A knack.\n---\n'),
  };
  const spool = await startSpool({ model, files, env });
  const session = await spool.createSession();

  const input = Array(limits.imagesPerMessage + 1).fill({ type: 'image', data: png() });
  expect(await spool.refusal(`POST /v1/sessions/${session.id}/runs`, { input })).toMatchObject({
    status: 413,
    message: expect.stringContaining(`${limits.imagesPerMessage}`),
  });

  expect((await spool.ask(session, 'Edit it.')).answer).toBe('Done.');
  expect(model.last.raw.match(/A knack/g)).toHaveLength(limits.skills);
  expect(model.last.raw.includes('past the cut')).toBe(false);
  expect(model.last.toolResults).toEqual([expect.stringContaining('8 MiB')]);
  expect(readFileSync(join(spool.workspace, 'large.txt'), 'utf8') === large).toBe(true);
});

test('an artifact or a change that is too large costs no request', async () => {
  const model = await fakeModel([]);
  const files = { 'notes/a.md': numbered(40_000), 'spool.toml': declaring({ notes: { review: agent() } }) };
  const spool = await startSpool({ model, files, env });

  expect(only(await verify(spool))).toMatchObject({
    status: 'ERROR',
    error: { hint: expect.stringMatching(/split/i) },
  });

  for (const [change, size] of [
    [many(10_001, (index) => `${index}.txt`, ''), 'files'],
    [many(25, (index) => `${index}.txt`, numbered(20_000)), 'characters'],
  ] as const) {
    const workspace = initRepository(scratchFolder(), {});
    writeFiles(workspace, change);
    expect(await spool.refusal('POST /v1/reviews', { workspace })).toMatchObject({
      code: 'too_large',
      message: expect.stringContaining(size),
    });
  }
  expect(model.requests).toEqual([]);
});
