import type { HttpRequest } from '../sdk/portable.ts';

/** What passes between a conversation view and the extension. The view sees neither the token nor any key. */
export type FromView =
  | ({ type: 'request'; id: number; body?: string } & Pick<HttpRequest, 'method' | 'path' | 'headers'>)
  | { type: 'abort'; id: number }
  | { type: 'openSession'; sessionId: string }
  | { type: 'openChanges'; sessionId: string; runId: string };

/** For each request: its head, pieces of text, and an end; or at any point a failure. */
export type ToView = { id: number } & (
  | { type: 'head'; status: number; contentType: string }
  | { type: 'text'; text: string }
  | { type: 'end' }
  | { type: 'failure'; message: string }
);
