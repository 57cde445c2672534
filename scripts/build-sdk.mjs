import { execFileSync } from 'node:child_process';
import { cpSync, readdirSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { build } from 'esbuild';

const entry = 'clients/sdk/index.ts';
const types = 'dist/types';

/** What `import 'spoold'` loads. It lies beside spool.js, which it starts as the daemon. */
export const buildSdk = () =>
  build({
    entryPoints: [entry],
    outfile: 'dist/sdk.mjs',
    bundle: true,
    platform: 'node',
    target: 'node20',
    format: 'esm',
    logLevel: 'warning',
  });

/** The contract's types are inferred from zod's, which users do not install. So a copy of those goes along. */
export function buildSdkTypes() {
  const emit = ['--ignoreConfig', '--declaration', '--emitDeclarationOnly', '--rootDir', '.', '--outDir', types];
  const language = ['--types', 'node', '--allowImportingTsExtensions', '--skipLibCheck'];
  execFileSync(process.execPath, ['node_modules/typescript/bin/tsc', ...emit, ...language, entry], {
    stdio: ['ignore', 2, 2],
  });
  for (const name of readdirSync(types, { recursive: true }).filter((each) => each.endsWith('.d.ts'))) {
    const file = join(types, name);
    const zod = relative(dirname(file), join(types, 'zod'));
    const text = readFileSync(file, 'utf8').replace(
      /(?<=from |import\()['"]zod(?:\/v4\/(\w+))?['"]/g,
      (_, part = 'classic') => `'${zod}/${part}/index.js'`,
    );
    writeFileSync(file, text);
  }
  const filter = (path) => path.endsWith('.d.ts') || statSync(path).isDirectory();
  for (const part of ['classic', 'core', 'locales']) {
    cpSync(`node_modules/zod/v4/${part}`, join(types, 'zod', part), { recursive: true, filter });
  }
  cpSync('node_modules/zod/LICENSE', join(types, 'zod/LICENSE'));
  writeFileSync(join(types, 'package.json'), '{ "type": "module" }\n');
}
