import * as z from 'zod';
import { Environment } from './common.ts';
import { KeyStatus } from './daemon.ts';

export const signInRoutes = {
  'POST /v1/auth/chatgpt/sign-in': {
    summary: "Start signing in with ChatGPT. The browser must be able to reach the daemon's loopback address.",
    body: z.strictObject({
      newAccount: z.boolean().default(false).describe('For another account than the one that last signed in'),
      env: Environment.optional(),
    }),
    response: z.object({ url: z.string().describe('For the person to open in a browser') }),
  },
  'GET /v1/auth/chatgpt/sign-in': { summary: 'Wait for the end of the latest sign-in', response: KeyStatus },
} as const;
