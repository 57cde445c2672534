import { defineConfig } from 'vitest/config';

export default defineConfig({
  // Each install may compile SQLite.
  test: { include: ['test/package/*.check.ts'], testTimeout: 15 * 60_000, hookTimeout: 60_000 },
});
