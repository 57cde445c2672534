import { existsSync, realpathSync, statSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { codeOf, SpoolError } from '../contract/errors.ts';
import { isPlaceholder } from './paths.ts';

/** The workspace that a folder belongs to, and that folder, both by their real paths. */
export function findWorkspace(folder: string): { root: string; folder: string } {
  const real = realFolder(folder);
  return { root: nearest(real, isRepository) ?? nearest(real, isProject) ?? real, folder: real };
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

const isRepository = (folder: string): boolean => existsSync(join(folder, '.git'));

const isProject = (folder: string): boolean =>
  existsSync(join(folder, 'spool.toml')) && !isPlaceholder(join(folder, 'spool.toml'));

function nearest(folder: string, isRoot: (folder: string) => boolean): string | undefined {
  if (isRoot(folder)) return folder;
  return dirname(folder) === folder ? undefined : nearest(dirname(folder), isRoot);
}
