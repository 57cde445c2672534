import { once } from 'node:events';
import type { ServerResponse } from 'node:http';
import { setImmediate as nextTick } from 'node:timers/promises';
import type { Approval } from '../contract/approvals.ts';
import type { DaemonEvent } from '../contract/events.ts';
import type { VerificationSummary } from '../contract/reviews.ts';
import type { Queue } from '../queue/queue.ts';
import type { RunRecord } from '../queue/run-table.ts';
import type { Reviews } from '../reviews/reviews.ts';
import type { Approvals } from '../sessions/approvals.ts';
import { type Feed, type Frame, frameOf } from '../sessions/views/feed.ts';
import type { RunViews } from '../sessions/views/run-views.ts';
import type { Transcripts } from '../sessions/views/transcript.ts';
import type { Store } from '../store/store.ts';

const HEARTBEAT_MS = 15_000;
/** What may be held for a listener that does not read. */
const BUFFER_BYTES = 1024 * 1024;

/** One response of server-sent events. */
export class EventStream {
  private readonly closing = new AbortController();

  constructor(private readonly response: ServerResponse) {
    response.writeHead(200, { 'content-type': 'text/event-stream', 'cache-control': 'no-store' }).flushHeaders();
    const heartbeat = setInterval(() => this.isBehind || this.write(':\n\n'), HEARTBEAT_MS);
    this.onClose(() => {
      clearInterval(heartbeat);
      this.closing.abort();
    });
  }

  get isBehind(): boolean {
    return this.response.writableLength > BUFFER_BYTES;
  }

  send({ seq, json }: Frame): void {
    this.write(`${seq === undefined ? '' : `id: ${seq}\n`}data: ${json}\n\n`);
  }

  /** Rejects once the listener has gone. */
  async drained(): Promise<void> {
    const { signal } = this.closing;
    await (this.response.writableNeedDrain
      ? once(this.response, 'drain', { signal })
      : nextTick(undefined, { signal }));
  }

  onClose(listener: () => void): void {
    this.response.once('close', listener);
  }

  end(): void {
    this.response.end();
  }

  destroy(): void {
    this.response.destroy();
  }

  private write(text: string): void {
    if (!this.response.writableEnded) this.response.write(text);
  }
}

interface SessionSources {
  store: Store;
  feed: Feed;
  transcripts: Transcripts;
}

/**
 * Replays a session's log after `after`, then follows it. A listener that falls behind is no longer
 * written to: it goes back to reading the log at its own pace, and misses only deltas.
 */
export function streamSession(
  stream: EventStream,
  { store, feed, transcripts }: SessionSources,
  sessionId: string,
  after: number,
): EventStream {
  let cursor = after;
  let isLive = false;
  const send = (frame: Frame) => {
    stream.send(frame);
    cursor = frame.seq ?? cursor;
  };
  const catchUp = async () => {
    for (
      let { items } = transcripts.page(sessionId, cursor);
      items.length > 0;
      { items } = transcripts.page(sessionId, cursor)
    ) {
      await store.committed();
      for (const event of items) send(frameOf(event));
      await stream.drained();
    }
    isLive = true;
  };
  const fallBehind = () => {
    isLive = false;
    stream
      .drained()
      .then(catchUp)
      .catch(() => stream.destroy());
  };
  stream.onClose(
    feed.listen(sessionId, (frame) => {
      if (!isLive || (frame.seq !== undefined && frame.seq <= cursor)) return;
      if (stream.isBehind) fallBehind();
      else send(frame);
    }),
  );
  catchUp().catch(() => stream.destroy());
  return stream;
}

export interface Announcers {
  queue: Queue;
  runViews: RunViews;
  approvals: Approvals;
  reviews: Reviews;
}

/** These changes are not stored, so a listener that falls behind is dropped, to connect and list again. */
export function streamDaemon(stream: EventStream, { queue, runViews, approvals, reviews }: Announcers): EventStream {
  const send = (event: DaemonEvent) =>
    stream.isBehind ? stream.destroy() : stream.send({ json: JSON.stringify(event) });
  const onRun = (run: RunRecord) => send({ type: 'run', run: runViews.present(run) });
  const onApproval = (approval: Approval) => send({ type: 'approval', approval });
  const onVerification = (verification: VerificationSummary) => send({ type: 'verification', verification });
  queue.on('change', onRun);
  approvals.on('change', onApproval);
  reviews.on('change', onVerification);
  stream.onClose(() => {
    queue.off('change', onRun);
    approvals.off('change', onApproval);
    reviews.off('change', onVerification);
  });
  return stream;
}
