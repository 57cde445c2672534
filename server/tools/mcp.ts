import type { CallToolResult, Tool as ListedTool } from '@modelcontextprotocol/client';
import type { JsonObject } from '../contract/common.ts';
import { messageOf } from '../contract/errors.ts';
import { type McpServer, type ToolSchema, toMilliseconds } from '../contract/settings.ts';
import { sha256 } from '../store/hash.ts';
import { untilAborted } from '../workspace/pace.ts';
import { CONNECT_MS, type McpConnections, type Site } from './mcp-connections.ts';
import type { Outputs } from './outputs.ts';
import { type ToolContext, ToolError, type ToolResult } from './tool.ts';

const CALL_TIMEOUT = '2m';
const NAME_LENGTH = 64;
const DESCRIPTION_LENGTH = 2000;
/** With Spool's own, that stays within the 128 tools that some providers take. */
const MAX_TOOLS = 110;

export interface Discovery {
  schemas: ToolSchema[];
  /** For the person. */
  warnings: string[];
}

const byName = (a: { name: string }, b: { name: string }) => (a.name < b.name ? -1 : Number(a.name > b.name));

/** The tools of MCP servers. */
export class McpTools {
  constructor(
    private readonly connections: McpConnections,
    private readonly outputs: Outputs,
  ) {}

  /** In order of name, however the servers answer. One that does not answer keeps the tools it had in `earlier`. */
  async discover(servers: Record<string, McpServer>, site: Site, earlier: ToolSchema[] = []): Promise<Discovery> {
    const warnings: string[] = [];
    const lists = Object.entries(servers).map(async ([name, server]) => {
      try {
        const { tools } = await this.connections.use(server, site, (client) =>
          client.listTools(undefined, { timeout: CONNECT_MS }),
        );
        return tools.map((tool) => schemaOf(name, tool));
      } catch (error) {
        warnings.push(`The MCP server "${name}" did not list its tools: ${messageOf(error).slice(0, 600)}`);
        return earlier.filter(({ mcp }) => mcp?.server === name);
      }
    });
    const unique = new Map((await Promise.all(lists)).flat().map((schema) => [schema.name, schema]));
    const schemas = [...unique.values()].sort(byName);
    if (schemas.length > MAX_TOOLS) {
      warnings.push(`The MCP servers have ${schemas.length} tools. Only the first ${MAX_TOOLS} by name are offered.`);
    }
    return { schemas: schemas.slice(0, MAX_TOOLS), warnings: warnings.sort() };
  }

  async call(origin: { server: string; tool: string }, input: JsonObject, context: ToolContext): Promise<ToolResult> {
    const { server: name, tool } = origin;
    const server = context.mcpServer(name);
    if (!server) throw new ToolError(`The MCP server "${name}" is no longer set up. Carry on without it.`);
    if (!server.allow?.some((allowed) => allowed === '*' || allowed === tool)) {
      const rule = `${name}/${tool}`;
      context.permit({
        kind: 'mcp',
        subject: `${rule} ${JSON.stringify(input)}`,
        question: 'Call this MCP tool?',
        rule,
      });
    }
    const { signal } = context;
    const site = { root: context.workspace.root, env: context.environment() };
    let wasSent = false;
    const calling = this.connections.use(server, site, async (client) => {
      signal.throwIfAborted();
      await context.begin();
      wasSent = true;
      const timeout = toMilliseconds(server.timeout ?? CALL_TIMEOUT);
      return client.callTool({ name: tool, arguments: input }, { signal, timeout });
    });
    // A connection that is still opening is shared, so a cancel only stops waiting for it.
    const result = await untilAborted(calling, signal).catch((error) => {
      const effect = wasSent ? 'The call may have had its effect.' : 'The call was not made.';
      throw new ToolError(`The MCP server "${name}" failed. ${effect} ${messageOf(error)}`);
    });
    return { text: this.outputs.show(textOf(result), context).trim() || '[No output.]', failed: !!result.isError };
  }
}

function schemaOf(server: string, { name: tool, description = '', inputSchema }: ListedTool): ToolSchema {
  const plain = `mcp__${server}__${tool}`;
  const isFit = plain.length <= NAME_LENGTH && /^[\w-]+$/.test(plain) && !/__|_$/.test(server);
  // The hash keeps apart two names that would otherwise be changed into one.
  const hash = `_${sha256(`${server}/${tool}`).slice(0, 8)}`;
  const name = isFit ? plain : plain.replace(/[^\w-]/g, '_').slice(0, NAME_LENGTH - hash.length) + hash;
  const { $schema, ...parameters } = inputSchema;
  return {
    name,
    description: description.slice(0, DESCRIPTION_LENGTH).toWellFormed() || tool,
    parameters,
    mcp: { server, tool },
  };
}

function textOf({ content = [], structuredContent }: CallToolResult): string {
  if (content.length === 0) return JSON.stringify(structuredContent) ?? '';
  const parts = content.map((part) => {
    if (part.type === 'text') return part.text;
    if (part.type === 'resource_link') return `${part.name}: ${part.uri}`;
    if (part.type !== 'resource') return `[${part.mimeType} ${part.type}, which cannot be shown]`;
    return 'text' in part.resource ? part.resource.text : `[${part.resource.uri}, which is not text]`;
  });
  return parts.join('\n');
}
