import * as z from 'zod';
import type { Need } from '../contract/approvals.ts';
import type { Environment } from '../contract/common.ts';
import type { FileEdit, PlanItem } from '../contract/events.ts';
import type { McpServer, Pin } from '../contract/settings.ts';
import type { WriteLog } from '../workspace/sandbox/write-log.ts';
import type { Workspace } from '../workspace/workspace.ts';

/** All that a call will change, ignored or not, as paths from the root; or the log that will tell. */
export type Reach = string[] | WriteLog;

/** What a call may use. The session that makes the call provides it. */
export interface ToolContext {
  workspace: Workspace;
  signal: AbortSignal;
  pin: Pin;
  sessionId: string;
  runId: string;
  /** The caller's environment less secrets, with `SPOOL_RUN`. */
  environment(): Environment;
  /** A pinned server with its `env` and `headers`, which the pin does not hold. */
  mcpServer(name: string): McpServer | undefined;

  /** Whether a rule, or an answer earlier in this run, covers it. */
  isAllowed(need: Need): boolean;
  /** The `rule` of all that `isAllowed` covers, of one kind. */
  allowedRules(kind: Need['kind']): string[];
  /**
   * Returns if a person allows it, and throws a ToolError if they denied it. Otherwise it throws a Pending:
   * the run waits, and the call is then made again from its start. So it comes before `begin`.
   */
  permit(need: Need): void;
  /**
   * To be awaited before the first effect. From then on the call is never made again, and undo covers it.
   * Without `reach` it may change anything.
   */
  begin(reach?: Reach): Promise<void>;
  /** Live output, for listeners. */
  onOutput(text: string): void;

  /** For each file, a stamp of what the model last saw of it. Kept with the session. */
  seen: { get(path: string): string | undefined; set(path: string, stamp: string): void };
  setPlan(items: PlanItem[]): void;
  recall(query: string): Promise<string>;
  readSkill(name: string, file: string | undefined): Promise<string>;
  /** A sub-agent's answer. Throws a Pending until there is one. */
  delegate(task: string, readOnly: boolean): string;
}

/** A failure that goes back to the model. The message tells it what to do next. */
export class ToolError extends Error {}

/** The call has done nothing yet, and is to be made again once its run has waited. */
export class Pending extends Error {}

export interface ToolResult {
  text: string;
  failed: boolean;
  /** For clients to show. */
  edit?: FileEdit;
  /** Its command goes on in the background. */
  running?: true;
  /** What the call was refused on its way. The run waits for a person, and the model is told the answer. */
  ask?: Need;
}

export interface Tool<Input extends z.ZodObject = z.ZodObject> {
  name: string;
  description: string;
  input: Input;
  /** It has no effects of its own, so it may run beside others, and again after a crash. */
  readOnly: boolean;
  execute(input: z.output<Input>, context: ToolContext): Promise<string | ToolResult>;
}

export const defineTool = <Input extends z.ZodObject>(tool: Tool<Input>): Tool<Input> => tool;

/** Text that is handed to the operating system, as a path or as a program's argument. */
export const Argument = z
  .string()
  .max(4096)
  .refine((text) => !text.includes('\0'), 'must not hold a NUL character');
