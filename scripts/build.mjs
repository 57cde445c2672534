import { rmSync, writeFileSync } from 'node:fs';
import { resolve } from 'node:path';
import { build } from 'esbuild';
import { buildSdk } from './build-sdk.mjs';
import { bundlePage } from './bundle-page.mjs';

// These hold native code or programs, so they stay in node_modules.
const external = ['better-sqlite3', '@vscode/ripgrep', '@anthropic-ai/sandbox-runtime'];

// Each is a bundle of its own. The CLI loads the others with import(), or starts them.
const programs = {
  spool: 'clients/cli/launcher.ts',
  cli: 'clients/cli/main.ts',
  daemon: 'server/main.ts',
  team: 'server/team-main.ts',
  sandbox: 'server/workspace/sandbox/host.ts',
  acp: 'clients/acp/main.ts',
  mcp: 'clients/mcp/main.ts',
};

// Fastify asks for these only in order to do what Spool does without it: validate, serialise and inject.
const unusedByFastify = ['@fastify/ajv-compiler', '@fastify/fast-json-stringify-compiler', 'light-my-request'];

const shared = {
  bundle: true,
  platform: 'node',
  target: 'node20',
  // CommonJS starts faster than ES modules do, and every CLI command pays for the start.
  format: 'cjs',
  supported: { 'dynamic-import': false },
  define: { 'import.meta.dirname': '__dirname' },
  mainFields: ['module', 'main'],
  minifyWhitespace: true,
  minifySyntax: true,
  outdir: 'dist',
  logLevel: 'warning',
  external: [...external, ...unusedByFastify],
};

// A package that our code loads with import() gets a file of its own, so that nobody parses it unasked.
// The file's name is stable: a daemon that outlives an upgrade still finds it.
const lazyPackages = {};
const splitLazyPackages = {
  name: 'split-lazy-packages',
  setup(bundler) {
    bundler.onResolve({ filter: /^[^./]/ }, ({ kind, path, importer }) => {
      const ours = !importer.includes('node_modules');
      if (kind !== 'dynamic-import' || !ours || path.startsWith('node:') || external.includes(path)) return;
      const file = `vendor/${path.replace('@', '').replaceAll('/', '-')}`;
      lazyPackages[file] = path;
      return { path: `./${file}.js`, external: true };
    });
    bundler.onResolve({ filter: /\.ts$/ }, ({ kind, path, resolveDir }) => {
      const name = Object.keys(programs).find((each) => resolve(programs[each]) === resolve(resolveDir, path));
      return kind === 'dynamic-import' && name ? { path: `./${name}.js`, external: true } : undefined;
    });
  },
};

// Commander loads child_process at once, for subcommands that are programs of their own. Spool has none.
const noSubprograms = {
  name: 'no-subprograms',
  setup(bundler) {
    bundler.onResolve({ filter: /^node:child_process$/ }, ({ path, importer }) =>
      importer.includes('/commander/') ? { path, namespace: 'unused' } : undefined,
    );
    bundler.onLoad({ filter: /./, namespace: 'unused' }, () => ({ contents: '' }));
  },
};

// To its importer such a file is CommonJS, whose default export is `module.exports` itself.
const exposeDefault = `if (typeof module.exports === 'object' && typeof module.exports.default === 'function')
  module.exports = Object.assign(module.exports.default, { ...module.exports });`;

rmSync('dist', { recursive: true, force: true });
await Promise.all([
  build({ ...shared, entryPoints: programs, plugins: [splitLazyPackages, noSubprograms] }).then(() =>
    build({ ...shared, entryPoints: lazyPackages, footer: { js: exposeDefault } }),
  ),
  buildSdk(),
  bundlePage('dist/web'),
]);
writeFileSync('dist/package.json', '{ "type": "commonjs" }\n');
