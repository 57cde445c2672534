import { readFileSync } from 'node:fs';
import { join } from 'node:path';

/** The `spool` program of this package. The build puts it beside the SDK. */
export const ownProgram = join(import.meta.dirname, 'spool.js');

export const versionOf = (program: string): string =>
  JSON.parse(readFileSync(join(program, '../../package.json'), 'utf8')).version;

/** By release number; a release is newer than its own prereleases. */
export function isNewer(version: string, other: string): boolean {
  if (version === other) return false;
  const [release = '', prerelease] = version.split(/-(.*)/);
  const [otherRelease = '', otherPrerelease] = other.split(/-(.*)/);
  const after = (a: string, b: string) => a.localeCompare(b, 'en', { numeric: true }) > 0;
  if (release !== otherRelease) return after(release, otherRelease);
  return otherPrerelease !== undefined && (prerelease === undefined || after(prerelease, otherPrerelease));
}
