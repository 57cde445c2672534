import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { DaemonFile } from './contract/daemon.ts';
import { writePrivateFile } from './store/private-file.ts';

/** The last daemon's token and port, so that its clients find this one. A new token if there was none. */
export function inheritAddress(home: string): { token: string; port: number } {
  try {
    const { token, url } = DaemonFile.parse(JSON.parse(readFileSync(join(home, 'daemon.json'), 'utf8')), {
      jitless: true,
    });
    if (token) return { token, port: Number(new URL(url).port) };
  } catch {
    // Missing or damaged, and about to be replaced.
  }
  return { token: randomBytes(32).toString('base64url'), port: 0 };
}

export const publishAddress = (home: string, file: DaemonFile): void =>
  writePrivateFile(join(home, 'daemon.json'), `${JSON.stringify(file, null, 2)}\n`);
