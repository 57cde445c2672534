import { rmSync, writeFileSync } from 'node:fs';
import { build } from 'esbuild';

// These hold native code or programs, so they stay in node_modules.
const external = ['better-sqlite3', '@vscode/ripgrep'];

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
  external,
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
    bundler.onResolve({ filter: /\/server\/main\.ts$/ }, ({ kind }) =>
      kind === 'dynamic-import' ? { path: './daemon.js', external: true } : undefined,
    );
  },
};

rmSync('dist', { recursive: true, force: true });
await build({
  ...shared,
  entryPoints: { spool: 'clients/cli/main.ts', daemon: 'server/main.ts' },
  plugins: [splitLazyPackages],
});
await build({ ...shared, entryPoints: lazyPackages });
writeFileSync('dist/package.json', '{ "type": "commonjs" }\n');
