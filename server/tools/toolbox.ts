import { codeOf, messageOf, SpoolError } from '../contract/errors.ts';
import type { ToolCall } from '../contract/events.ts';
import type { Pin, ToolSchema } from '../contract/settings.ts';
import type { Store } from '../store/store.ts';
import type { Processes } from '../workspace/processes/processes.ts';
import { Sandbox } from '../workspace/sandbox/sandbox.ts';
import { PathError } from '../workspace/workspace.ts';
import { parseArguments, parseObject, schemaOf } from './arguments.ts';
import { Commands } from './commands.ts';
import { edit } from './edit.ts';
import { glob } from './glob.ts';
import { grep } from './grep.ts';
import { list } from './list.ts';
import { McpTools } from './mcp.ts';
import { McpConnections } from './mcp-connections.ts';
import { Outputs } from './outputs.ts';
import { read } from './read.ts';
import { output, shell } from './shell.ts';
import { Pending, type Tool, type ToolContext, ToolError, type ToolResult } from './tool.ts';
import { write } from './write.ts';

/** An error can quote the model's own arguments, which have no bound. */
const FAILURE_LENGTH = 2000;

const HOW_TO_GET_A_SANDBOX =
  'On Linux install bubblewrap and socat (`sudo apt install bubblewrap socat`), and allow unprivileged user namespaces.';

/** Every tool, and all that tools keep between calls. */
export class Toolbox {
  readonly mcp: McpTools;
  private readonly tools: Map<string, Tool>;
  readonly sandbox: Sandbox;
  private readonly outputs: Outputs;
  private readonly commands: Commands;
  private builtIn: ToolSchema[] | undefined;

  constructor({ home, store, processes }: { home: string; store: Store; processes: Processes }, more: Tool[] = []) {
    this.sandbox = new Sandbox(home, processes);
    this.outputs = new Outputs(store);
    this.commands = new Commands({ processes, sandbox: this.sandbox }, this.outputs);
    this.mcp = new McpTools(new McpConnections(processes), this.outputs);
    const tools: Tool[] = [read, list, glob, grep, edit, write, shell(this.commands), output(this.commands), ...more];
    this.tools = new Map(tools.map((tool) => [tool.name, tool]));
  }

  /** Of all but MCP tools, in a fixed order. A session can call those that its pin holds. */
  schemas(): ToolSchema[] {
    this.builtIn ??= [...this.tools.values()].map(schemaOf);
    return this.builtIn;
  }

  /** A call to an unknown tool does nothing, so it counts as read-only. */
  isReadOnly(name: string, pin: Pin): boolean {
    return this.tools.get(name)?.readOnly ?? !pin.tools.some((schema) => schema.name === name);
  }

  /** Every failure is a result for the model. Only an abort and a Pending are thrown. */
  async run(call: ToolCall, context: ToolContext): Promise<ToolResult> {
    context.signal.throwIfAborted();
    try {
      const result = await this.execute(call, context);
      if (typeof result === 'string') return { text: result.toWellFormed(), failed: false };
      return { ...result, text: result.text.toWellFormed() };
    } catch (error) {
      context.signal.throwIfAborted();
      if (error instanceof Pending) throw error;
      return { text: explain(error, context).slice(0, FAILURE_LENGTH).toWellFormed(), failed: true };
    }
  }

  /** Ends a removed session's background commands, and drops its stored output and temp folder. */
  async forget(sessionId: string): Promise<void> {
    this.outputs.forget(sessionId);
    await this.commands.forget(sessionId);
    await this.sandbox.forget(sessionId);
  }

  /** For `doctor`. */
  async examine(): Promise<{ status: 'PASS' | 'WARN'; message: string }> {
    const problem = await this.sandbox.problem();
    if (!problem) return { status: 'PASS', message: 'Commands run in a sandbox' };
    return {
      status: 'WARN',
      message: `There is no sandbox, so every command asks first: ${problem}. ${HOW_TO_GET_A_SANDBOX}`,
    };
  }

  private execute({ name, arguments: json }: ToolCall, context: ToolContext): Promise<string | ToolResult> {
    const offered = context.pin.tools;
    const schema = offered.find((candidate) => candidate.name === name);
    if (schema?.mcp) return this.mcp.call(schema.mcp, parseObject(json), context);
    const tool = schema && this.tools.get(name);
    if (tool) return tool.execute(parseArguments(tool, json), context);
    throw new ToolError(`There is no tool "${name}". Use one of: ${offered.map((known) => known.name).join(', ')}.`);
  }
}

function explain(error: unknown, { workspace }: ToolContext): string {
  if (error instanceof ToolError || error instanceof PathError) return error.message;
  if (error instanceof SpoolError) return `${error.message} ${error.hint}`;
  const { path, syscall } = error as NodeJS.ErrnoException;
  const code = codeOf(error);
  if (!path || syscall?.startsWith('spawn'))
    return `The tool could not run (${code ?? messageOf(error)}). Try another way.`;
  if (syscall === 'access') return `${workspace.fromRoot(path)} is read-only, so it was left as it is.`;
  if (syscall === 'mkdir')
    return `The folder ${workspace.fromRoot(path)} cannot be made (${code}). Choose another path.`;
  return code === 'ENOENT' || code === 'ENOTDIR'
    ? `${workspace.fromRoot(path)} does not exist. Paths start at the workspace root; use glob or list to find it.`
    : `${workspace.fromRoot(path)} cannot be opened (${code}). Carry on without it.`;
}
