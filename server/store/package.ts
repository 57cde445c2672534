import { readFileSync } from 'node:fs';
import { join } from 'node:path';

// The bundle is one level down, in dist/.
export const packageRoot = join(import.meta.dirname, '..');

export const spoolVersion: string = JSON.parse(readFileSync(join(packageRoot, 'package.json'), 'utf8')).version;
