import { fenced } from '../sdk/fenced.ts';
import type { Session, SessionEvent } from '../sdk/index.ts';
import { usageLine } from './terminal/format.ts';
import { oneLine } from './terminal/text.ts';

const literal = (text: string): string => oneLine(text).replace(/[\\`*_[\]<>&]/g, '\\$&');
const quoted = (text: string): string => text.trim().replace(/^/gm, '> ');

function blocksOf(event: SessionEvent): string[] {
  switch (event.type) {
    case 'message':
      return ['## You', event.text, ...(event.images ?? []).map(({ mediaType }) => `*Image (${mediaType})*`)];
    case 'note':
      return [`**Note to the model** (${literal(event.topic)})`, fenced(event.text)];
    case 'reply':
      return [
        `## Assistant (${literal(event.model)})`,
        event.reasoning && quoted(event.reasoning),
        event.text,
        ...event.calls.flatMap((call) => [`**Call** ${literal(call.name)}`, fenced(call.arguments, 'json')]),
      ];
    case 'tool_result':
      return [`**${event.failed ? 'Failure' : 'Result'}** of ${literal(event.name)}`, fenced(event.text)];
    case 'run_end':
      return event.status === 'done' ? [] : [`**Run ${event.status}.** ${literal(event.error?.message ?? '')}`];
    default:
      return [];
  }
}

export function toMarkdown(session: Session, events: SessionEvent[]): string {
  const facts = {
    Session: session.reference,
    Workspace: session.workspace,
    Model: session.model,
    Started: session.createdAt,
    Usage: usageLine(session.usage),
  };
  const blocks = [
    `# ${literal(session.title) || 'Untitled session'}`,
    Object.entries(facts)
      .map(([name, value]) => `- ${name}: ${literal(value)}`)
      .join('\n'),
    ...events.flatMap(blocksOf),
  ];
  return blocks
    .map((block) => block.trimEnd())
    .filter(Boolean)
    .join('\n\n');
}
