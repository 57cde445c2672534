import * as z from 'zod';

const Bytes = z.int().min(0);

/** The `[sessions]` table of config.toml. */
export const SavedReviews = z
  .strictObject({
    save_reviews: z.boolean().default(true).describe("Keep each reviewer's conversation, for follow-ups."),
    max_bytes: Bytes.positive()
      .default(2 ** 30)
      .describe('Above this, saved review conversations are collected, oldest first.'),
    target_bytes: Bytes.optional().describe('Collection stops at this. Default: three quarters of `max_bytes`.'),
  })
  .refine(({ max_bytes, target_bytes = 0 }) => target_bytes < max_bytes, {
    path: ['target_bytes'],
    error: 'expected less than sessions.max_bytes',
  })
  .prefault({});
export type SavedReviews = z.infer<typeof SavedReviews>;
