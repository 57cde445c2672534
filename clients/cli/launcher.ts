#!/usr/bin/env node
// The program `spool`. It loads the bundles beside it with V8's compiled code from an earlier run, which is most
// of the time that a start takes. Node 22 can do that by itself, but Node 20 cannot.
import { mkdirSync, readFileSync, renameSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { Script } from 'node:vm';

/** The exit code of an error, such as a word that is no command. */
const FAILED = 2;
/** A cache holds only the code that has run, so each command has its own. */
const command = process.argv[2]?.match(/^[a-z]+$/)?.[0] ?? '';
const unsaved = new Map<string, Script>();
const loaded = new Map<string, { exports: unknown }>();

/** The cache is only ever a gain: an installation that cannot be written to goes without. */
function ifPossible<Result>(work: () => Result): Result | undefined {
  try {
    return work();
  } catch {
    return undefined;
  }
}

function save(): void {
  for (const [path, script] of unsaved) {
    ifPossible(() => {
      mkdirSync(dirname(path), { recursive: true });
      // V8 does not check what it is given, so it must never find half a file.
      writeFileSync(`${path}.${process.pid}`, script.createCachedData(), { flush: true });
      renameSync(`${path}.${process.pid}`, path);
    });
  }
  unsaved.clear();
}

function load(name: string): unknown {
  if (!name.startsWith('./')) return require(name);
  const known = loaded.get(name);
  if (known) return known.exports;
  const module = { exports: {} };
  loaded.set(name, module);

  const filename = join(import.meta.dirname, name);
  const cache = join(
    import.meta.dirname,
    'cache',
    `${name}.${command}.${process.version}.${statSync(filename).ctimeMs}`,
  );
  const cachedData = ifPossible(() => readFileSync(cache));
  const source = `(function(module,exports,require,__filename,__dirname){${readFileSync(filename, 'utf8')}\n})`;
  const script = new Script(source, { filename, cachedData });
  if (!cachedData || script.cachedDataRejected) unsaved.set(cache, script);
  script.runInThisContext()(module, module.exports, Object.assign(load, require), filename, dirname(filename));
  return module.exports;
}

// As late as can be, so that the cache holds the code that has run. The daemon says when it must be.
process.once('exit', (code) => code === FAILED || save()).on('spool:save-code', save);
load('./cli.js');
