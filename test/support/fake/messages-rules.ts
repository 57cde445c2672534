import { imageMeta } from 'image-meta';
import { demand, demandKnownFields, fingerprint } from './dialect.ts';
import { judgeAnthropicSchemas, judgeRoot } from './schemas.ts';
import type { Json } from './steps.ts';

const FIELDS =
  'model max_tokens system tools tool_choice messages stream thinking output_config cache_control service_tier';
const MEDIA_TYPES: Json = { png: 'image/png', jpg: 'image/jpeg', gif: 'image/gif', webp: 'image/webp' };

export const signature = (body: Json, before: Json[]) => fingerprint(body.model, body.system, body.tools, before);

const contentOf = ({ content = [] }: Json = {}): Json[] =>
  typeof content === 'string' ? [{ type: 'text', text: content }] : content;

export const blocksOf = (message: Json, type: string): Json[] =>
  contentOf(message).filter((block) => block.type === type);

function judgeSettings({ model, max_tokens, thinking, tool_choice, tools = [], output_config = {} }: Json): void {
  demand(max_tokens > 0, 'max_tokens is required');
  demand(/^(low|medium|high|xhigh|max)$/.test(output_config.effort ?? 'high'), 'an effort that the model lacks');
  if (/-4-5/.test(model)) {
    demand(!thinking || (thinking.budget_tokens >= 1024 && thinking.budget_tokens < max_tokens), 'bad budget_tokens');
  } else {
    demand(!thinking || thinking.type === 'adaptive', 'thinking must be adaptive');
    demand(!/^(any|tool)$/.test(tool_choice?.type), 'tool_choice must not force a call');
  }
  for (const tool of tools) {
    demandKnownFields(tool, 'name description input_schema strict cache_control');
    judgeRoot(tool.input_schema);
  }
  const strict = tools.filter((tool: Json) => tool.strict).map((tool: Json) => tool.input_schema);
  demand(strict.length <= 20, 'over 20 strict tools');
  judgeAnthropicSchemas([...strict, ...(output_config.format ? [output_config.format.schema] : [])]);
}

function judgeImages(images: Json[]): void {
  const longestSide = images.length > 20 ? 2000 : 8000;
  for (const { source } of images) {
    demand(source.data.length <= 10 * 2 ** 20, 'image exceeds 10 MB maximum');
    const { type = '', width = 0, height = 0 } = imageMeta(Buffer.from(source.data, 'base64'));
    demand(MEDIA_TYPES[type] && MEDIA_TYPES[type] === source.media_type, 'image is not JPEG, PNG, GIF or WebP');
    demand(Math.max(width, height) <= longestSide, `image dimensions exceed max allowed size: ${longestSide} pixels`);
  }
}

function judgeMessage(body: Json, at: number): void {
  const [before, message, after] = [body.messages[at - 1], body.messages[at], body.messages[at + 1]];
  demand(
    message.role !== 'system' || (before?.role === 'user' && after?.role !== 'user'),
    'a misplaced system message',
  );
  demand(message.content.length > 0, 'empty content');
  for (const { text } of blocksOf(message, 'text')) demand(/\S/.test(text), 'blank text block');
  for (const block of blocksOf(message, 'thinking')) {
    demand(!block.cache_control, 'a cache marker on thinking');
    demand(
      block.signature === signature(body, body.messages.slice(0, at)) + fingerprint(block.thinking),
      'The thinking block is bound to a different conversation',
    );
  }
  for (const { id, input } of blocksOf(message, 'tool_use')) {
    demand(/^[\w-]+$/.test(id), 'bad tool_use id');
    demand(input?.constructor === Object, 'input must be an object');
  }
  const asked = blocksOf(before, 'tool_use').map(({ id }) => id);
  const head = contentOf(message).slice(0, asked.length);
  demand(`${asked}` === `${head.map((block) => block.tool_use_id)}`, 'tool_use without its tool_result');
  demand(blocksOf(message, 'tool_result').length === asked.length, 'orphan tool_result');
}

export function judge(body: Json, headers: Record<string, unknown>): void {
  const { system = [], tools = [], messages } = body;
  demandKnownFields(body, FIELDS);
  demand(headers['anthropic-version'], 'anthropic-version is required');
  judgeSettings(body);
  demand(messages[0]?.role === 'user', 'the first message must be from the user');
  demand(messages.at(-1).role !== 'assistant', 'the last message must not be from the assistant');
  for (const at of messages.keys()) judgeMessage(body, at);
  const marked = [body, ...system, ...tools, ...messages.flatMap(contentOf)].filter((each) => each.cache_control);
  demand(marked.length <= 4, 'over 4 cache markers');
  judgeImages(messages.flatMap((message: Json) => blocksOf(message, 'image')));
}
