import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import type { FastifyInstance } from 'fastify';
import { packageRoot } from '../store/package.ts';

const files = {
  '/': ['index.html', 'text/html'],
  '/page.js': ['page.js', 'text/javascript'],
  '/page.css': ['page.css', 'text/css'],
  '/icon.svg': ['icon.svg', 'image/svg+xml'],
} as const;

const headers = {
  'content-security-policy': [
    "default-src 'none'",
    "script-src 'self'",
    "style-src 'self'",
    "img-src 'self' data:",
    "connect-src 'self'",
    "base-uri 'none'",
    "form-action 'none'",
    "frame-ancestors 'none'",
    // Only the sanitiser can turn text into elements.
    "require-trusted-types-for 'script'",
    'trusted-types dompurify',
  ].join('; '),
  'cross-origin-opener-policy': 'same-origin',
  'cross-origin-resource-policy': 'same-origin',
  'referrer-policy': 'no-referrer',
  'x-content-type-options': 'nosniff',
  'cache-control': 'no-cache',
};

/** The web page. Its files are read when asked for, so a daemon whose page is never opened pays nothing. */
export function servePage(app: FastifyInstance): void {
  for (const [url, [name, type]] of Object.entries(files)) {
    app.get(url, { config: { open: true } }, async (_request, reply) => {
      const content = await readFile(join(packageRoot, 'dist/web', name));
      return reply.headers(headers).type(`${type}; charset=utf-8`).send(content);
    });
  }
}
