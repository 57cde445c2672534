import { type CallToolResult, McpServer, type ServerContext } from '@modelcontextprotocol/server';
import { serveStdio } from '@modelcontextprotocol/server/stdio';
import * as z from 'zod';
import { explanationOf, hasCode } from '../sdk/error.ts';
import { type ApiClient, followVerification, type JsonObject, type Verification } from '../sdk/index.ts';
import { askReviewer, summaryOf } from './reviews.ts';

/** Clients give up on a silent call, commonly after 60 s, and one review can take longer. */
const PROGRESS_MS = 10_000;

const INSTRUCTIONS =
  'Spool gives independent reviews of this project. Call `verify` or `review` once a change is ready, fix the ' +
  'blocking findings, and call it again: what has not changed is not paid for twice. Only GREEN is a pass. ' +
  'Signing off, dismissing, approving and trusting are for the user alone: ask them, and never do it yourself.';

const dryRun = z.boolean().optional().describe('Run nothing, and say what would run and why');
const commit = z.string().optional().describe('Check this commit and not the working tree');
const reviewing = { readOnlyHint: false, destructiveHint: false, idempotentHint: true };

function createServer(connect: () => Promise<ApiClient>, workspace: string, version: string): McpServer {
  const server = new McpServer({ name: 'spool', title: 'Spool', version }, { instructions: INSTRUCTIONS });

  const handle =
    <Input>(tool: (client: ApiClient, input: Input, call: Call) => Promise<JsonObject>) =>
    async (input: Input, context: ServerContext): Promise<CallToolResult> => {
      const call = callOf(context);
      const heartbeat = setInterval(call.report, PROGRESS_MS);
      try {
        const result = await tool(await connect(), input, call);
        return { content: [{ type: 'text', text: JSON.stringify(result) }], structuredContent: result };
      } catch (error) {
        const whose = hasCode(error, 'needs_trust') ? ' Only the user may do that: ask them.' : '';
        return { content: [{ type: 'text', text: explanationOf(error) + whose }], isError: true };
      } finally {
        clearInterval(heartbeat);
      }
    };

  // The inputs are strict, and have no settings, `trust` or `force`: a caller cannot pick its judge or roll again.
  server.registerTool(
    'verify',
    {
      description: 'Run the checks that spool.toml declares, and wait for their verdicts and findings.',
      inputSchema: z.strictObject({
        select: z.array(z.string()).optional().describe('ARTIFACT or ARTIFACT/EVAL. Default: all.'),
        commit,
        dryRun,
      }),
      annotations: reviewing,
    },
    handle(async (client, input, call) => {
      // The caller may be sandboxed itself, and must not get out by editing what a command runs.
      const body = { ...input, workspace, sandbox: true, env: client.env };
      return attend(client, await client.call('POST /v1/verifications', { body, repeatable: true }), call);
    }),
  );
  server.registerTool(
    'review',
    {
      description: 'Review the branch and its uncommitted changes, and wait for the verdict. Needs no spool.toml.',
      inputSchema: z.strictObject({
        base: z.string().optional().describe('Review what was done since leaving this. Default: the default branch.'),
        staged: z.boolean().optional().describe('Review only what is staged'),
        commit,
        dryRun,
      }),
      annotations: reviewing,
    },
    handle(async (client, input, call) => {
      const body = { ...input, workspace, env: client.env };
      return attend(client, await client.call('POST /v1/reviews', { body, repeatable: true }), call);
    }),
  );
  server.registerTool(
    'findings',
    {
      description: 'List the findings of the latest verdicts that are not dismissed, gravest first. Runs nothing.',
      inputSchema: z.strictObject({ cursor: z.string().optional().describe('The `next` of the page before') }),
      annotations: { readOnlyHint: true },
    },
    handle(async (client, { cursor }) => ({
      ...(await client.call('GET /v1/findings', { query: { workspace, cursor } })),
    })),
  );
  server.registerTool(
    'ask_reviewer',
    {
      description: "Ask a check's reviewer about its verdict or a finding. The verdict stays as it is.",
      inputSchema: z.strictObject({
        check: z.string().min(1).describe("A check's `id`, or a finding's `checkId`"),
        question: z.string().min(1),
      }),
      annotations: { ...reviewing, idempotentHint: false },
    },
    handle((client, { check, question }, { signal }) => askReviewer(client, workspace, check, question, signal)),
  );
  return server;
}

interface Call {
  signal: AbortSignal;
  /** Tells the caller that the work goes on. With no message, repeats the last. */
  report(message?: string): void;
}

function callOf({ mcpReq: { signal, notify, _meta } }: ServerContext): Call {
  const progressToken = _meta?.progressToken;
  let progress = 0;
  let latest = 'Working';
  return {
    signal,
    report(message = latest) {
      latest = message;
      if (progressToken === undefined) return;
      const params = { progressToken, progress: ++progress, message };
      notify({ method: 'notifications/progress', params }).catch(() => {});
    },
  };
}

/** A call that is given up leaves the verification running, for the next call to join or reuse. */
async function attend(client: ApiClient, accepted: Verification, { signal, report }: Call) {
  const onChange = ({ status, checks, counts: { QUEUED = 0, RUNNING = 0 } }: Verification) =>
    status === 'RUNNING' && report(`${checks.length - QUEUED - RUNNING} of ${checks.length} checks`);
  return summaryOf(await followVerification(client, accepted, { signal, onChange }));
}

/** Serves one agent on stdin and stdout, until it leaves. */
export function serveMcp(connect: () => Promise<ApiClient>, workspace: string, version: string): void {
  serveStdio(() => createServer(connect, workspace, version));
}
