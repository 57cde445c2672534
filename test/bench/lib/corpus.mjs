// Real inputs, which nobody tuned to: the project's dependencies.
import { mkdirSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { projectRoot } from './files.mjs';

const packages = join(projectRoot, 'node_modules');

const everyFile = () =>
  readdirSync(packages, { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => relative(packages, join(parentPath, name)))
    .filter((path) => !path.startsWith('.'))
    .sort();

/**
 * Fills a folder with `count` files of at most `largest` bytes. When the packages run out they are copied again,
 * each file with one more line break, since git stores the same content only once.
 */
export function copyTree(folder, { count, largest }) {
  const files = everyFile().filter((path) => statSync(join(packages, path)).size <= largest);
  for (let n = 0; n < count; n++) {
    const path = files[n % files.length];
    const round = Math.floor(n / files.length);
    const copy = join(folder, `copy${round}`, path);
    mkdirSync(dirname(copy), { recursive: true });
    writeFileSync(copy, Buffer.concat([readFileSync(join(packages, path)), Buffer.alloc(round, '\n')]));
  }
}

/** The paragraphs of prose in the packages' documents. */
export const paragraphs = () =>
  everyFile()
    .filter((path) => path.endsWith('.md'))
    .flatMap((path) => readFileSync(join(packages, path), 'utf8').split('\n\n'))
    .filter((text) => /^[A-Z][^@]{100,600}$/.test(text));

/** The lines of a long source file. */
export const sourceLines = () => readFileSync(join(packages, 'commander/lib/command.js'), 'utf8').split(/(?<=\n)/);
