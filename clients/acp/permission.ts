import type * as acp from '@agentclientprotocol/sdk';
import type { Approval, ApprovalAnswer } from '../sdk/index.ts';
import { unmasked } from '../sdk/unmasked.ts';
import { verbatim } from './tool-calls.ts';

/** Never that of the call: an editor may allow reading and thinking unasked. */
const KINDS: Record<Approval['kind'], acp.ToolKind> = {
  command: 'execute',
  host: 'fetch',
  write: 'edit',
  mcp: 'other',
};

type Option = acp.PermissionOption & { optionId: ApprovalAnswer['decision'] };

/** Undefined if the editor withdrew the question. */
export async function askPermission(
  editor: acp.AgentContext,
  sessionId: string,
  { id, kind, question, subject, rule }: Approval,
  call: acp.ToolCall | undefined,
  over: AbortSignal,
): Promise<ApprovalAnswer | undefined> {
  const options: Option[] = [{ optionId: 'once', name: 'Allow once', kind: 'allow_once' }];
  if (rule !== null) {
    options.push({ optionId: 'always', name: `Always allow ${unmasked(rule)}`, kind: 'allow_always' });
  }
  options.push({ optionId: 'deny', name: 'Deny', kind: 'reject_once' });
  const toolCall: acp.ToolCallUpdate = {
    toolCallId: call?.toolCallId ?? id,
    // Some editors show nothing else.
    title: `${question} ${unmasked(subject)}`,
    kind: KINDS[kind],
    rawInput: call?.rawInput,
    content: [verbatim(unmasked(subject)), ...(call?.content ?? [])],
  };
  const { outcome } = await editor.request(
    'session/request_permission',
    { sessionId, toolCall, options },
    { cancellationSignal: over, stopWaitingOnCancel: true },
  );
  if (outcome.outcome === 'cancelled') return undefined;
  return { decision: options.find(({ optionId }) => optionId === outcome.optionId)?.optionId ?? 'deny' };
}
