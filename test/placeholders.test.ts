import { readFileSync, statSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { callTools, fakeModel, say } from './support/fake-model.ts';
import { findBugs, only, verify } from './support/reviews.ts';
import { startSpool } from './support/spool.ts';
import { hasSandbox } from './support/tools.ts';

test.runIf(hasSandbox && process.platform === 'linux')(
  'Spool writes its project files while a sandboxed command holds their places',
  async () => {
    const model = await fakeModel((request) => {
      if (request.lastUserText !== 'Serve') return findBugs(request);
      const serve = { name: 'shell', arguments: { command: 'sleep 600', background: true } };
      return request.afterTools ? say('Done.') : callTools([serve]);
    });
    const spool = await startSpool({
      model,
      files: { 'notes/a.md': 'BUG\n' },
    });
    const dismissals = join(spool.workspace, 'spool.dismissed.toml');
    await spool.ask(await spool.createSession(), 'Serve');
    expect(statSync(dismissals).isDirectory()).toBe(true);

    expect(await spool.cli(['init'])).toMatchObject({ code: 0 });
    const id = only(await verify(spool)).findings[0]?.id ?? '';
    expect(await spool.cli(['dismiss', id, '--reason', 'Meant'])).toMatchObject({ code: 0 });
    await spool.kill('SIGTERM');
    expect(readFileSync(dismissals, 'utf8')).toContain(id);
  },
);
