import { changeFile, Target, Text } from './change-file.ts';
import { BOM, withEndingsOf } from './line-endings.ts';
import { defineTool, ToolError } from './tool.ts';

export const write = defineTool({
  name: 'write',
  description: 'Create a file and its folders, or replace all of one that you have read.',
  input: Target.extend({ content: Text }),
  readOnly: false,
  execute: ({ content, ...target }, context) =>
    changeFile(target, context, ({ path, text, wasRead }) => {
      if (text === undefined) return { text: content, report: `Created ${path}.` };
      if (text && !wasRead) throw new ToolError(`${path} exists, and you have not read it. Read it first.`);
      const bom = text.startsWith(BOM) && !content.startsWith(BOM) ? BOM : '';
      return { text: bom + withEndingsOf(text, content), report: `Replaced ${path}.` };
    }),
});
