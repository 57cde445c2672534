import { closeSync, fsyncSync, lstatSync, mkdirSync, openSync, readdirSync, writeFileSync, writeSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { medians } from './time.mjs';

export const projectRoot = join(import.meta.dirname, '../../..');

export const peerPath = (path) => join(process.env.PEERS_DIR, 'node_modules', path);

export function put(path, content) {
  mkdirSync(dirname(path), { recursive: true });
  writeFileSync(path, typeof content === 'string' ? content : JSON.stringify(content));
}

export const diskBytes = (folder) =>
  readdirSync(folder, { recursive: true })
    .map((name) => lstatSync(join(folder, name)))
    .reduce((sum, stats) => sum + (stats.isFile() ? stats.size : 0), 0);

/** How long the disk takes to append a page to a new file and sync it. */
export async function syncMs(path) {
  const file = openSync(path, 'w');
  const append = () => {
    writeSync(file, Buffer.alloc(4096, 1));
    fsyncSync(file);
  };
  const [ms] = await medians(101, [append]);
  closeSync(file);
  return ms;
}
