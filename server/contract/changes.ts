import * as z from 'zod';

const RunName = z.string().describe('Only this run, by its id or its number. Default: the whole session.');
const Notices = z.array(z.string()).describe('What the record does not cover, in sentences for a person');
const FileStatus = z.enum(['added', 'modified', 'deleted']);

export const ChangedFile = z.object({
  path: z.string().describe('From the root of the workspace'),
  status: FileStatus,
  additions: z.int(),
  deletions: z.int(),
  binary: z.boolean(),
  patch: z.string().nullable().describe("In git's unified format. Null if the file is too large to show."),
});
export type ChangedFile = z.infer<typeof ChangedFile>;

export const Diff = z.object({
  sessionId: z.string(),
  workspace: z.string(),
  files: z.array(ChangedFile).describe("What the session changed and is not undone, without a person's own edits"),
  notices: Notices,
  canRedo: z.boolean().describe('Whether there is an undo to take back'),
});
export type Diff = z.infer<typeof Diff>;

const Side = z.string().nullable().describe('Null where the file does not exist, and for a binary file');

export const FileSides = z.object({
  path: z.string(),
  status: FileStatus,
  binary: z.boolean(),
  before: Side,
  after: Side,
});
export type FileSides = z.infer<typeof FileSides>;

export const UndoRequest = z.strictObject({
  run: RunName.optional(),
  redo: z
    .boolean()
    .optional()
    .describe('Whether to take back the latest undo instead. Default: only if nothing else is left to undo.'),
  skip: z.array(z.string()).optional().describe('Files and folders to leave as they are, from the root'),
  force: z.boolean().optional().describe("Also revert changes that may be a person's, as `undo_unsure` lists them"),
  dryRun: z.boolean().optional(),
});
export type UndoRequest = z.infer<typeof UndoRequest>;

export const UndoneFile = z.object({
  path: z.string(),
  action: z.enum(['restored', 'merged', 'recreated', 'removed']).describe('`merged` kept edits made by someone else'),
});
export type UndoneFile = z.infer<typeof UndoneFile>;

export const UndoResult = z.object({
  sessionId: z.string(),
  redo: z.boolean().describe('It took back an earlier undo'),
  dryRun: z.boolean(),
  files: z.array(UndoneFile),
  notices: Notices,
});
export type UndoResult = z.infer<typeof UndoResult>;

export const changeRoutes = {
  'GET /v1/sessions/:id/diff': {
    summary: 'What a session and its sub-agents changed in the workspace',
    query: z.object({ run: RunName.optional() }),
    response: Diff,
  },
  'GET /v1/sessions/:id/diff/file': {
    summary: 'The whole text of a changed file, before and after',
    query: z.object({ path: z.string(), run: RunName.optional() }),
    response: FileSides,
  },
  'POST /v1/sessions/:id/undo': {
    summary: "Revert a session's changes and keep others'. On a conflict it answers 409 and changes nothing.",
    body: UndoRequest,
    response: UndoResult,
  },
} as const;
