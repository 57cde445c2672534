import type { Settings } from '../contract/settings.ts';
import { isBlank, isObject, parseJson } from './json.ts';
import type { UserPart } from './wire.ts';

/** It states the output schema in any case: some servers ignore the field for it, and others never show it to the model. */
export function systemText(config: Settings): string {
  const schema =
    config.output_schema &&
    `Your final answer must be JSON alone, with no code fence, and must match this JSON Schema:\n${JSON.stringify(config.output_schema)}`;
  return [config.instructions, config.developer_instructions, schema].filter((text) => !isBlank(text)).join('\n\n');
}

export const isOpenAiReasoner = (model: string): boolean => /\/(gpt-([5-9]|[12]\d)(?!.*-chat)|o\d)/.test(model);

/** From GPT-6.2 on reasoning cannot be turned off, and the lowest effort is as near as they go. */
export function openAiEffort({ model, effort }: Settings): Settings['effort'] {
  const version = Number(/\/gpt-(\d+(\.\d)?)/.exec(model)?.[1]);
  return effort === 'none' && version >= 6.2 && isOpenAiReasoner(model) ? 'low' : effort;
}

/** Models reject a temperature while they reason, and OpenAI's reason unless told not to. */
export function temperatureOf(config: Settings): number | undefined {
  const effort = openAiEffort(config);
  const reasons = effort ? effort !== 'none' : isOpenAiReasoner(config.model);
  return reasons ? undefined : config.temperature;
}

/** 4.5 for "anthropic/claude-haiku-4-5-20251001". Undefined for a model that is no Claude. */
export function claudeVersion(model: string): number | undefined {
  const match = /claude-(?:[a-z]+-)?(\d+)(?:[-.](\d)(?!\d))?/.exec(model);
  return match ? Number(`${match[1]}.${match[2] ?? 0}`) : undefined;
}

export const dataUrl = (image: Extract<UserPart, { type: 'image' }>): string =>
  `data:${image.mediaType};base64,${image.base64}`;

// A model can write a call that its own server refuses to read back. The call's result says what was wrong.

export const replayableArguments = (text: string): string => (isObject(parseJson(text)) ? text : '{}');

export const replayableName = (name: string): string => name.replace(/[^\w-]/g, '_').slice(0, 64) || 'unnamed';
