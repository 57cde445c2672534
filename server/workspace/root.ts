import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { codeOf, SpoolError } from '../contract/errors.ts';

/** The workspace that a folder belongs to, and that folder, both by their real paths. */
export function findWorkspace(folder: string): { root: string; folder: string } {
  const real = realFolder(folder);
  return { root: nearestWith('.git', real) ?? nearestWith('spool.toml', real) ?? real, folder: real };
}

function realFolder(folder: string): string {
  let problem = 'is not a folder';
  try {
    if (statSync(folder).isDirectory()) return realpathSync.native(folder);
  } catch (error) {
    problem = codeOf(error) === 'ENOENT' ? 'does not exist' : `cannot be opened (${codeOf(error)})`;
  }
  throw new SpoolError(
    'workspace_missing',
    `The workspace ${folder} ${problem}.`,
    'Name a project folder that exists.',
  );
}

function nearestWith(marker: string, folder: string): string | undefined {
  if (existsSync(join(folder, marker))) return folder;
  return dirname(folder) === folder ? undefined : nearestWith(marker, dirname(folder));
}
