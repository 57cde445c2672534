import * as z from 'zod';
import { Offset, pageOfNames } from './page.ts';
import { Argument, defineTool, ToolError } from './tool.ts';

export const list = defineTool({
  name: 'list',
  description: 'List what one folder holds, by name. Names of folders end in a slash.',
  input: z.strictObject({
    path: Argument.optional().describe('The folder, relative to the workspace root. Default: the root.'),
    offset: Offset,
  }),
  readOnly: true,
  async execute({ path = '.', offset }, { workspace, pin }) {
    const folder = workspace.find(path);
    if (folder.stats.isFile()) throw new ToolError(`${folder.path} is a file. Use read to see what it holds.`);
    return (await pageOfNames(workspace.names(folder), pin, offset)) || 'The folder is empty.';
  },
});
