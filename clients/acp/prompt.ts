import { fileURLToPath } from 'node:url';
import { type ContentBlock, type McpServer, RequestError } from '@agentclientprotocol/sdk';
import type { InputPart, JsonObject } from '../sdk/index.ts';

/** A file's path from the workspace, with any range of lines that the editor put after it. */
function nameOf(uri: string, workspace: string): string {
  try {
    const path = fileURLToPath(uri);
    return (path.startsWith(`${workspace}/`) ? path.slice(workspace.length + 1) : path) + new URL(uri).hash;
  } catch {
    return uri;
  }
}

const unsupported = (what: string) =>
  RequestError.invalidParams(undefined, `Spool takes text and images, and cannot use ${what}.`);

/** A mention stays in its sentence. The text of an attached file follows the whole message. */
export function inputOf(prompt: ContentBlock[], workspace: string): InputPart[] {
  const parts: InputPart[] = [];
  const attached: InputPart[] = [];
  let afterMention = false;
  const write = (text: string, isMention: boolean) => {
    const last = parts.at(-1);
    if (last?.type !== 'text' || !(isMention || afterMention)) parts.push({ type: 'text', text });
    else last.text += /[\s(]$/.test(last.text) || /^[\s.,:;?!)]/.test(text) ? text : ` ${text}`;
    afterMention = isMention;
  };
  for (const block of prompt) {
    if (block.type === 'text') write(block.text, false);
    else if (block.type === 'image') parts.push({ type: 'image', data: block.data });
    else if (block.type === 'resource_link') write(`@${nameOf(block.uri, workspace)}`, true);
    else if (block.type !== 'resource') throw unsupported(block.type);
    else {
      const { resource } = block;
      const name = nameOf(resource.uri, workspace);
      if ('text' in resource) {
        attached.push({ type: 'text', text: `<file name=${JSON.stringify(name)}>\n${resource.text}\n</file>` });
      } else if (resource.mimeType?.startsWith('image/')) attached.push({ type: 'image', data: resource.blob });
      else throw unsupported(name);
      write(`@${name}`, true);
    }
  }
  return [...parts, ...attached];
}

const byName = (pairs: { name: string; value: string }[]) =>
  Object.fromEntries(pairs.map(({ name, value }) => [name, value]));

/** The editor's MCP servers as session settings. */
export function configOf(servers: McpServer[]): JsonObject | undefined {
  const named = new Map<string, JsonObject>();
  for (const server of servers) {
    let name = server.name.replace(/[^\w-]+/g, '-') || 'editor';
    while (named.has(name)) name += '_';
    if ('command' in server) named.set(name, { command: [server.command, ...server.args], env: byName(server.env) });
    else if (server.type === 'http') named.set(name, { url: server.url, headers: byName(server.headers) });
  }
  return named.size > 0 ? { mcp_servers: Object.fromEntries(named) } : undefined;
}
