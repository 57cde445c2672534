import { defineConfig } from 'vitest/config';

export default defineConfig({
  // Tests start real daemons, and a busy machine starts them slowly.
  test: { include: ['test/**/*.test.ts'], testTimeout: 60_000, hookTimeout: 60_000, maxWorkers: 2 },
});
