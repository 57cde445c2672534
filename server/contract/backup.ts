import * as z from 'zod';
import { Folder } from './common.ts';

export const Backup = z.object({
  file: z.string(),
  bytes: z.int(),
  leftOut: z.array(z.string()).describe('What the file does not hold, and what that means after a restore'),
  restore: z.string().describe('How to restore it'),
});
export type Backup = z.infer<typeof Backup>;

export const backupRoutes = {
  'POST /v1/backup': {
    summary: 'Copy the store to a new owner-only file, while work goes on',
    body: z.strictObject({ file: Folder.describe("An absolute path on the daemon's machine. It must not exist.") }),
    response: Backup,
    status: 201,
  },
} as const;
