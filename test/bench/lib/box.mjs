import { once } from 'node:events';
import { mkdtempSync } from 'node:fs';
import { rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { put } from './files.mjs';
import { http } from './messages.mjs';
import { end, launch } from './processes.mjs';
import { range } from './time.mjs';

/** A scratch HOME, a workspace and a provider, for one workload on one program. */
export async function openBox(name, { keep }) {
  const root = mkdtempSync(join(tmpdir(), `bench-${name}-`));
  const folders = { root, home: join(root, 'home'), work: join(root, 'work') };
  put(join(folders.home, '.keep'), '');
  put(join(folders.work, 'AGENTS.md'), 'Follow RULE-old.\n');
  for (const n of range(20)) put(join(folders.work, `file${n}.txt`), `file-content-${n}\n`);

  const server = join(import.meta.dirname, '../provider/server.mjs');
  const provider = launch(folders, process.execPath, [server, ...(keep ? [join(root, 'last-request.json')] : [])]);
  const origin = `http://127.0.0.1:${Number(await once(provider.stdout, 'data'))}`;
  return {
    ...folders,
    baseUrl: `${origin}/v1`,
    /** Changes how the provider answers: see provider/server.mjs. */
    script: (changes) => http(`${origin}/script`, changes),
    /** The provider's record of each request since the last call. */
    log: () => http(`${origin}/log`),
    async close() {
      await end(provider);
      if (keep) console.error(`kept ${root}`);
      else await rm(root, { recursive: true, force: true });
    },
  };
}
