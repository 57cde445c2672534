import { imageMeta } from 'image-meta';
import { SpoolError } from '../contract/errors.ts';
import { limits } from '../contract/limits.ts';
import type { SendRequest } from '../contract/runs.ts';

/** A person's message, until its run starts and it moves to the log. */
export interface Message {
  text: string;
  /** Absent for a person's. */
  from?: 'agent' | 'review';
  images: { base64: string; mediaType: string; offset: number }[];
}

/** What Spool tells the model, in the user's role. */
export interface Note {
  topic: string;
  text: string;
}

const mediaTypes: Record<string, string> = {
  png: 'image/png',
  jpg: 'image/jpeg',
  gif: 'image/gif',
  webp: 'image/webp',
};

const tooLarge = (what: string, hint: string) => new SpoolError('too_large', `${what}.`, hint);

function measure(bytes: Buffer) {
  try {
    return imageMeta(bytes);
  } catch {
    return undefined;
  }
}

// Refused here, because an image that a provider rejects would be sent again with every later message.
function mediaTypeOf(base64: string, name: string): string {
  const bytes = Buffer.from(base64, 'base64');
  if (bytes.length > limits.imageBytes) throw tooLarge(`${name} is over ${limits.imageBytes} bytes`, 'Scale it down.');
  const { type = '', width = 0, height = 0 } = measure(bytes) ?? {};
  const mediaType = mediaTypes[type];
  if (!mediaType)
    throw new SpoolError('invalid_image', `${name} is not a PNG, JPEG, GIF or WebP in base64.`, 'Convert it to one.');
  if (Math.max(width, height) <= limits.imageSidePixels) return mediaType;
  throw tooLarge(
    `${name} is ${width}×${height}, and no side may be over ${limits.imageSidePixels} pixels`,
    'Scale it down.',
  );
}

export function toMessage(input: SendRequest['input']): Message {
  const message: Message = { text: '', images: [] };
  for (const part of typeof input === 'string' ? [{ type: 'text', text: input } as const] : input) {
    if (part.type === 'text') {
      message.text += (message.text && '\n\n') + part.text.toWellFormed();
      continue;
    }
    const number = message.images.length + 1;
    if (number > limits.imagesPerMessage)
      throw tooLarge(`The message has over ${limits.imagesPerMessage} images`, 'Send fewer.');
    message.images.push({
      base64: part.data,
      mediaType: mediaTypeOf(part.data, `Image ${number}`),
      offset: message.text.length,
    });
  }
  if (Buffer.byteLength(message.text) > limits.promptBytes) {
    throw tooLarge(
      `The message is over ${limits.promptBytes} bytes`,
      'Save it as a file in the workspace, and ask the agent to read that.',
    );
  }
  if (!/\S/.test(message.text) && message.images.length === 0) {
    throw new SpoolError(
      'invalid_request',
      'The message is empty.',
      'Say what you want, as in `spool run "Explain this project"`.',
    );
  }
  return message;
}

const PREVIEW_LENGTH = 60;

/** One short line that stands for the message. */
export function previewOf({ text }: Message): string {
  const line = text
    .trim()
    .slice(0, PREVIEW_LENGTH * 4)
    .replace(/\s+/g, ' ');
  if (line.length <= PREVIEW_LENGTH) return line || '(image)';
  return `${line.slice(0, PREVIEW_LENGTH - 1).replace(/[\s\ud800-\udbff]$/, '')}…`;
}
