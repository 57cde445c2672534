import { once } from 'node:events';
import { createServer, type IncomingMessage, type ServerResponse } from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { setTimeout as delay } from 'node:timers/promises';
import { messageOf } from '../../sdk/error.ts';
import type { Script, ScriptedCall } from './script.ts';

interface Message {
  role: string;
  content: string | { text?: string }[] | null;
}

const textOf = ({ content }: Message): string =>
  Array.isArray(content) ? content.map(({ text }) => text).join('\n') : (content ?? '');

const tokensOf = (value: unknown): number => Math.ceil(JSON.stringify(value).length / 4);

/** A Chat Completions server on loopback that follows a script. To the daemon it is a provider like any other. */
export class ScriptedModel {
  /** Leaves the next answer half written, so that a scene can cut it off however slow the machine is. */
  stallNextAnswer = false;

  private readonly server = createServer((request, response) => {
    this.respond(request, response).catch((error: unknown) => {
      response.writeHead(400, { 'content-type': 'application/json' });
      response.end(JSON.stringify({ error: { message: messageOf(error) } }));
    });
  });

  constructor(
    private readonly script: Script,
    private readonly msPerWord: number,
  ) {}

  /** Resolves to the base URL. */
  async listen(): Promise<string> {
    await once(this.server.listen(0, '127.0.0.1'), 'listening');
    return `http://127.0.0.1:${(this.server.address() as AddressInfo).port}/v1`;
  }

  close(): void {
    this.server.close().closeAllConnections();
  }

  private async respond(request: IncomingMessage, response: ServerResponse): Promise<void> {
    if (!request.url?.endsWith('/chat/completions')) return void response.writeHead(404).end();
    const body = (await json(request)) as { messages: Message[] };
    const { messages } = body;
    const reply = this.nextReply(messages);
    const send = (delta: object, finish_reason: string | null = null) =>
      response.write(`data: ${JSON.stringify({ choices: [{ index: 0, delta, finish_reason }] })}\n\n`);

    response.writeHead(200, { 'content-type': 'text/event-stream' });
    if (typeof reply === 'string') {
      const words = reply.split(/(?<= )/);
      const stalls = this.stallNextAnswer;
      this.stallNextAnswer = false;
      for (const content of stalls ? words.slice(0, words.length / 2) : words) {
        if (response.destroyed) return;
        send({ content });
        await delay(this.msPerWord);
      }
      if (stalls) return;
      send({}, 'stop');
    } else {
      const calls = reply.map((call, index) => ({
        index,
        id: `call_${messages.length}_${index}`,
        type: 'function',
        function: { name: call.name, arguments: JSON.stringify(call.arguments) },
      }));
      send({ tool_calls: calls }, 'tool_calls');
    }
    const usage = { prompt_tokens: tokensOf(body), completion_tokens: tokensOf(reply) };
    response.end(`data: ${JSON.stringify({ choices: [], usage })}\n\ndata: [DONE]\n\n`);
  }

  /** Replays the latest question's play over the tool results in the request: like a real model, it has no memory. */
  private nextReply(messages: Message[]): string | ScriptedCall[] {
    const results: string[] = [];
    for (const message of messages.toReversed()) {
      const text = textOf(message);
      if (message.role === 'tool') results.unshift(text);
      const asked =
        message.role === 'user' && Object.entries(this.script).find(([question]) => text.includes(question));
      if (!asked) continue;
      const play = asked[1]();
      let step = play.next();
      while (!step.done && results.length > 0) step = play.next(results.splice(0, step.value.length));
      return step.value;
    }
    throw new Error('The script has no answer to that.');
  }
}
