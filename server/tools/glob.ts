import * as z from 'zod';
import { findFiles, Glob, IGNORED_HINT } from './find-files.ts';
import { Offset, pageOfNames } from './page.ts';
import { Ripgrep } from './ripgrep.ts';
import { Argument, defineTool } from './tool.ts';

export const glob = defineTool({
  name: 'glob',
  description: `Find files by name. Returns their paths from the workspace root, in order. ${IGNORED_HINT}`,
  input: z.strictObject({
    pattern: Glob.min(1).describe('Such as "src/**/*.{ts,tsx}". Without a slash it matches names at any depth.'),
    path: Argument.optional().describe('The folder to look in. Default: the workspace root.'),
    offset: Offset,
  }),
  readOnly: true,
  async execute({ pattern, path = '.', offset }, context) {
    const start = context.workspace.find(path);
    const files = findFiles(context.workspace, new Ripgrep(context), { start, glob: pattern, flags: ['--files'] });
    return (await pageOfNames(files, context.pin, offset)) || `No files match. ${IGNORED_HINT}`;
  },
});
