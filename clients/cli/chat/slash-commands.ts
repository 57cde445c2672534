import type { Client, Conversation } from '../../sdk/index.ts';
import { usageError } from '../cli.ts';
import { patchText, undoText } from '../commands/session-changes.ts';
import { oneLine, plain } from '../terminal/text.ts';

export interface CommandContext {
  client: Client;
  conversation: Conversation;
  /** Sends a message that waits for the runs before it. */
  queue(text: string): Promise<void>;
  compact(focus: string | undefined): Promise<void>;
  leave(): void;
}

/** Harmless text to show, or nothing. */
type Result = Promise<string> | Promise<void>;

interface SlashCommand {
  argument?: string;
  about: string;
  run(context: CommandContext, argument: string): Result;
}

const KEYS = `Enter sends. While the agent works, it hears the message before its next step.
Alt-Enter, or \\ then Enter, starts a new line. Up recalls earlier messages.
Ctrl-C clears the line, or cancels the run. Ctrl-D leaves, and the run goes on.`;

const setting = (key: 'model' | 'permissions' | 'effort', argument: string, about: string): SlashCommand => ({
  argument,
  about,
  async run({ conversation }, value) {
    if (value) await conversation.choose({ [key]: value });
    const now = `${key}: ${oneLine((await conversation.settings())[key] ?? "the provider's default")}`;
    return value ? `${now}, from the next message on` : now;
  },
});

const undo = (redo: boolean, about: string): SlashCommand => ({
  argument: redo ? undefined : '[RUN]',
  about,
  async run({ client, conversation }, run) {
    const params = { id: conversation.session.id };
    const result = await client.call('POST /v1/sessions/:id/undo', { params, body: { redo, run: run || undefined } });
    return [undoText(result), ...result.notices.map(plain)].join('\n');
  },
});

const COMMANDS: Record<string, SlashCommand> = {
  model: setting('model', '[PROVIDER/MODEL]', 'show or switch the model'),
  models: {
    about: 'list the models of the providers that are set up',
    async run({ client }) {
      const { items, problems } = await client.call('POST /v1/models', { body: { env: client.env }, repeatable: true });
      return plain([...items.map(({ model }) => model), ...problems.map(({ message }) => message)].join('\n'));
    },
  },
  effort: setting('effort', '[LEVEL]', 'show or set the reasoning effort'),
  permissions: setting('permissions', '[LEVEL]', 'show or set: read-only, workspace-write or full-access'),
  compact: {
    argument: '[FOCUS]',
    about: 'replace the older history with a summary',
    run: ({ compact }, focus) => compact(focus || undefined),
  },
  diff: {
    argument: '[RUN]',
    about: 'show what the session changed, or one run of it',
    async run({ client, conversation }, run) {
      const request = { params: { id: conversation.session.id }, query: { run: run || undefined } };
      const { files, notices } = await client.call('GET /v1/sessions/:id/diff', request);
      return [files.map(patchText).join('').trimEnd() || 'No changes.', ...notices.map(plain)].join('\n');
    },
  },
  undo: undo(false, 'revert those changes, and keep your own'),
  redo: undo(true, 'take back the last undo'),
  queue: { argument: 'TEXT', about: 'send once the present run has ended', run: ({ queue }, text) => queue(text) },
  help: {
    about: 'show this',
    run: async () => {
      const rows = Object.entries(COMMANDS).map(
        ([name, { argument = '', about }]) => `/${name} ${argument}`.padEnd(25) + about,
      );
      return `${rows.join('\n')}\n\n${KEYS}`;
    },
  },
  exit: { about: 'leave', run: async ({ leave }) => leave() },
};

/** Undefined for a message, even one that starts with a path such as /etc/hosts. */
export function parseCommand(line: string): ((context: CommandContext) => Result) | undefined {
  const [, name, argument = ''] = /^\/([a-z]+)(?:\s+(.*))?$/s.exec(line.trimEnd()) ?? [];
  if (name === undefined) return undefined;
  const command = Object.hasOwn(COMMANDS, name) && COMMANDS[name];
  return (context) => {
    if (command) return command.run(context, argument);
    throw usageError(`There is no command /${name}.`, '/help lists them. Start with a space to send it as a message.');
  };
}
