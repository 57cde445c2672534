import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { Readable, Writable } from 'node:stream';
import * as acp from '@agentclientprotocol/sdk';
import { onTestFinished } from 'vitest';
import { program, type TestSpool } from './spool.ts';

type UpdateOf<Kind> = Extract<acp.SessionUpdate, { sessionUpdate: Kind }>;

interface PermissionRequest extends acp.RequestPermissionRequest {
  signal: AbortSignal;
  /** With no option, the editor closes the question unanswered. */
  choose(optionId?: string): void;
}

/** An editor that has started `spool acp`. */
export async function openEditor(spool: TestSpool, env: Record<string, string> = {}) {
  const child = spawn(process.execPath, [program, 'acp'], {
    env: { ...spool.env, ...env },
    stdio: ['pipe', 'pipe', 'inherit'],
  });
  const exited = once(child, 'exit');
  onTestFinished(() => void child.kill('SIGKILL'));
  const updates: acp.SessionUpdate[] = [];
  const questions: PermissionRequest[] = [];
  const { agent } = acp
    .client({ name: 'test' })
    .onNotification('session/update', ({ params }) => void updates.push(params.update))
    .onRequest(
      'session/request_permission',
      ({ params, signal }) =>
        new Promise((resolve) => {
          const choose = (optionId?: string) =>
            resolve({ outcome: optionId ? { outcome: 'selected', optionId } : { outcome: 'cancelled' } });
          questions.push({ ...params, signal, choose });
        }),
    )
    .connect(acp.ndJsonStream(Writable.toWeb(child.stdin), Readable.toWeb(child.stdout) as ReadableStream));
  await agent.request('initialize', { protocolVersion: acp.PROTOCOL_VERSION });

  const all = <Kind extends acp.SessionUpdate['sessionUpdate']>(kind: Kind) =>
    updates.filter((update): update is UpdateOf<Kind> => update.sessionUpdate === kind);
  const cwd = spool.workspace;
  return {
    ...{ agent, updates, questions, all },
    create: (mcpServers: acp.McpServer[] = []) => agent.request('session/new', { cwd, mcpServers }),
    load: (sessionId: string) => agent.request('session/load', { sessionId, cwd, mcpServers: [] }),
    prompt: (sessionId: string, prompt: string | acp.ContentBlock[]) =>
      agent.request('session/prompt', {
        sessionId,
        prompt: typeof prompt === 'string' ? [{ type: 'text', text: prompt }] : prompt,
      }),
    text: (speaker: 'user_message' | 'agent_message' | 'agent_thought' = 'agent_message') =>
      all(`${speaker}_chunk`)
        .map(({ content }) => (content.type === 'text' ? content.text : `[${content.type}]`))
        .join(''),
    /** Resolves with the exit code. */
    async close() {
      child.stdin.end();
      return (await exited)[0];
    },
  };
}
