import { resolve } from 'node:path';
import type * as acp from '@agentclientprotocol/sdk';
import { parsePatch } from 'diff';
import { fenced } from '../sdk/fenced.ts';
import type { FileEdit, JsonObject, ToolCall } from '../sdk/index.ts';

const TITLE_LENGTH = 200;

/** Each built-in tool's kind, and the argument that says most about a call. */
const TOOLS: Record<string, [kind: acp.ToolKind, subject: string]> = {
  read: ['read', 'path'],
  list: ['read', 'path'],
  glob: ['search', 'pattern'],
  grep: ['search', 'pattern'],
  recall: ['search', 'query'],
  edit: ['edit', 'path'],
  write: ['edit', 'path'],
  shell: ['execute', 'command'],
  output: ['read', 'id'],
  skill: ['read', 'name'],
  agent: ['think', 'task'],
  plan: ['think', 'items'],
};

/** Editors render content as Markdown, so what a file or a program says goes in a fence that it cannot close. */
export const verbatim = (text: string): acp.ToolCallContent => ({
  type: 'content',
  content: { type: 'text', text: fenced(text) },
});

function argumentsOf(call: ToolCall): JsonObject {
  try {
    return Object(JSON.parse(call.arguments));
  } catch {
    // The call's result says what is wrong with them.
    return {};
  }
}

/** What a call means to write, to judge it by if it needs permission. A diff with no old text would claim a new file. */
function intentOf(path: string, { old: oldText, new: newText, content }: JsonObject): acp.ToolCallContent[] {
  if (typeof oldText === 'string' && typeof newText === 'string') return [{ type: 'diff', path, oldText, newText }];
  return typeof content === 'string' ? [verbatim(content)] : [];
}

export function describeCall(toolCallId: string, call: ToolCall, workspace: string): acp.ToolCall {
  const input = argumentsOf(call);
  const [kind, key] = Object.hasOwn(TOOLS, call.name) ? (TOOLS[call.name] ?? []) : [];
  const subject = key && typeof input[key] === 'string' ? input[key] : '';
  const path = key === 'path' && subject && call.name !== 'list' ? resolve(workspace, subject) : undefined;
  return {
    toolCallId,
    title: `${call.name} ${subject}`.replace(/\s+/g, ' ').trim().slice(0, TITLE_LENGTH).toWellFormed(),
    kind: kind ?? 'other',
    status: 'pending',
    rawInput: input,
    locations: path ? [{ path }] : [],
    content: path && kind === 'edit' ? intentOf(path, input) : [],
  };
}

/** A diff for each hunk: the log holds an edit's patch, and not the whole file. Nothing if the patch was cut short. */
export function describeEdit(edit: FileEdit, workspace: string): Pick<acp.ToolCall, 'content' | 'locations'> {
  const path = resolve(workspace, edit.path);
  const hunks = hunksOf(edit.patch);
  if (hunks.length === 0) return {};
  const without = (sign: string, lines: string[]) =>
    lines
      .map((line, index) => {
        if (line.startsWith(sign) || line.startsWith('\\')) return '';
        return line.slice(1) + (lines[index + 1]?.startsWith('\\') ? '' : '\n');
      })
      .join('');
  return {
    content: hunks.map(({ lines }) => ({
      type: 'diff',
      path,
      oldText: without('+', lines) || null,
      newText: without('-', lines),
    })),
    locations: hunks.map(({ newStart, lines }) => ({
      path,
      line: newStart + lines.findIndex((line) => /^[-+]/.test(line)),
    })),
  };
}

function hunksOf(patch: string) {
  try {
    return parsePatch(patch)[0]?.hunks ?? [];
  } catch {
    return [];
  }
}
