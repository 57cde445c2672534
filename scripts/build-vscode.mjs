import { cpSync, mkdtempSync, readFileSync, rmSync, writeFileSync } from 'node:fs';
import { tmpdir } from 'node:os';
import { join, resolve } from 'node:path';
import { createVSIX } from '@vscode/vsce';
import { build } from 'esbuild';
import { bundlePage } from './bundle-page.mjs';

const readJson = (path) => JSON.parse(readFileSync(path, 'utf8'));
const { version } = readJson('package.json');
const packagePath = resolve(process.argv[2] ?? 'spool.vsix');
const stage = mkdtempSync(join(tmpdir(), 'spool-vsix-'));

try {
  await build({
    entryPoints: ['clients/vscode/extension.ts'],
    outdir: stage,
    bundle: true,
    platform: 'node',
    target: 'node20',
    external: ['vscode'],
    define: { 'import.meta.dirname': '__dirname' },
    logLevel: 'warning',
  });
  await bundlePage(stage, 'clients/vscode/webview/main.tsx');
  writeFileSync(join(stage, 'package.json'), JSON.stringify({ ...readJson('clients/vscode/manifest.json'), version }));
  cpSync('LICENSE', join(stage, 'LICENSE'));
  cpSync('docs/vscode.md', join(stage, 'README.md'));
  await createVSIX({
    cwd: stage,
    packagePath,
    dependencies: false,
    allowMissingRepository: true,
    rewriteRelativeLinks: false,
  });
} finally {
  rmSync(stage, { recursive: true });
}
