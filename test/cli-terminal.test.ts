import { expect, onTestFinished, test, vi } from 'vitest';
import { Screen } from '../clients/cli/terminal/screen.ts';
import { Transcript } from '../clients/cli/terminal/transcript.ts';
import type { StreamEvent } from '../clients/sdk/index.ts';

const delta = (offset: number, text: string) => ({ type: 'delta', runId: 'run', channel: 'text', offset, text });
const reply = (text: string) => ({ type: 'reply', text, reasoning: '', calls: [], model: 'fake/model' });

const queuedRunEnd = { type: 'run_end', runId: 'queued', status: 'cancelled' };

test.each([
  ['deltas, then the reply', [delta(0, 'one '), delta(4, 'two'), reply('one two')], 'one two\n'],
  ['a skipped delta', [delta(0, 'one '), delta(8, 'three'), reply('one two three')], 'one two three\n'],
  ['the same attempt again', [delta(0, 'one t'), delta(0, 'one'), delta(3, ' two'), reply('one two')], 'one two\n'],
  ['another attempt', [delta(0, 'one'), delta(0, 'two'), reply('two')], 'one\n\n! The reply starts over.\n\ntwo\n'],
  ['a shorter attempt', [delta(0, 'one two'), reply('one')], 'one two\n\n! The reply starts over.\n\none\n'],
  ['the cancel of a queued run', [delta(0, 'one '), queuedRunEnd, delta(4, 'two'), reply('one two')], 'one two\n'],
  ['half an emoji', [delta(0, 'a\ud83e'), delta(2, '\uddf5'), reply('a🧵')], 'a🧵\n'],
  ['half an escape code', [delta(0, 'a\x1b'), delta(2, '[2J'), reply('a\x1b[2J')], 'a␛[2J\n'],
])('a streamed answer is shown once and as text, after %s', (_, events, shown) => {
  let written = '';
  const write = vi.spyOn(process.stdout, 'write').mockImplementation((text) => {
    // Each write is encoded by itself, as on a real stream.
    written += Buffer.from(text).toString();
    return true;
  });
  onTestFinished(() => write.mockRestore());

  const transcript = new Transcript(new Screen(process.stdout, false), { answers: true });
  for (const event of events) transcript.add(event as StreamEvent);

  expect(written).toBe(shown);
});
