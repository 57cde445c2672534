import type { PlanItem, SessionEventOf, ToolCall } from '../../sdk/index.ts';
import { ago, counted } from './format.ts';
import { indent, oneLine, type Paint, plain } from './text.ts';

interface Canvas {
  paint: Paint;
  columns: number;
}

const SPEAKERS = { agent: 'Parent agent', review: 'Review request', person: 'You' };
const NOTE_LABELS: Record<string, string> = { repair: 'Repair prompt', stall: 'Stall' };

/** Words stored events for a terminal. With `resultLines` it shows that many lines of long text; without, none. */
export class EventText {
  constructor(
    private readonly canvas: Canvas,
    private readonly resultLines: number | undefined,
  ) {}

  message({ text, images = [], steerRunId, from, followUp, seq, at }: SessionEventOf<'message'>): string {
    const { paint } = this.canvas;
    const remarks = [
      `#${seq}`,
      ago(at),
      followUp && `follow-up ${followUp}`,
      steerRunId && 'steering',
      images.length > 0 && counted(images.length, 'image'),
    ];
    const speaker = paint(['bold', 'cyan'], SPEAKERS[from ?? 'person']);
    const said = from === 'review' ? this.excerpt(text) : plain(text).trimEnd();
    return `${speaker} ${paint('dim', remarks.filter(Boolean).join(' · '))}\n${said}`;
  }

  note({ topic, text, stamp }: SessionEventOf<'note'>): string {
    const { paint, columns } = this.canvas;
    const label = NOTE_LABELS[topic] ?? 'Note to the model';
    // Facts such as AGENTS.md come with every session, so they take one line.
    const isBrief = stamp !== undefined && Number.isFinite(this.resultLines);
    const said = isBrief ? oneLine(text.split('\n')[0] ?? '', columns - label.length - 3) : this.excerpt(text);
    return paint('dim', `${label}: ${said}`);
  }

  transition({ kind, trigger, opening }: SessionEventOf<'transition'>): string {
    const { paint } = this.canvas;
    const cause = trigger === 'manual' ? '' : `: ${oneLine(trigger, 200)}`;
    const rule = paint('cyan', `── ${kind.replace('_', ' ')}${cause} ──`);
    return this.resultLines && /compaction|reset/.test(kind) ? `${rule}\n${paint('dim', this.excerpt(opening))}` : rule;
  }

  plan(items: PlanItem[]): string {
    const { paint } = this.canvas;
    const line = ({ status, text }: PlanItem) => {
      if (status === 'done') return paint('dim', `✓ ${oneLine(text)}`);
      return `${status === 'pending' ? '○' : paint('cyan', '▸')} ${oneLine(text)}`;
    };
    return items.map(line).join('\n');
  }

  toolResult({ seq, name, text, failed, edit }: SessionEventOf<'tool_result'>, call: ToolCall | undefined): string {
    const { paint, columns } = this.canvas;
    const lines = counted(text.trim() ? text.trimEnd().split('\n').length : 0, 'line');
    const size = failed ? 'failed' : edit ? patchSize(edit.patch) : lines;
    const heading = [
      paint(failed ? 'red' : 'green', '●'),
      paint('bold', oneLine(name)),
      oneLine(edit?.path ?? subjectOf(call), Math.max(20, columns - name.length - 18)),
      paint('dim', `· ${size}${this.resultLines ? ` · #${seq}` : ''}`),
    ];
    const result = this.resultLines ? this.excerpt(text) : failed ? oneLine(text, columns - 4) : '';
    return heading.filter(Boolean).join(' ') + (result && `\n${paint('dim', indent(result))}`);
  }

  private excerpt(text: string): string {
    const limit = this.resultLines ?? 0;
    const lines = plain(text).trimEnd().split(/\r?\n/);
    if (!Number.isFinite(limit)) return lines.join('\n');
    const width = this.canvas.columns - 3;
    const shown = lines.slice(0, limit).map((line) => (line.length > width ? oneLine(line, width) : line));
    return [...shown, ...(lines.length > limit ? [`… ${counted(lines.length - limit, 'more line')}`] : [])].join('\n');
  }
}

/** Only its place tells a file's header from a removed line that starts with `-- `. */
function patchSize(patch: string): string {
  const hunks = patch.slice(patch.indexOf('\n@@'));
  return `+${hunks.split('\n+').length - 1} -${hunks.split('\n-').length - 1}`;
}

/** A call's arguments in short: text as it is, and anything else with its name. */
export function subjectOf(call: ToolCall | undefined): string {
  try {
    return Object.entries(JSON.parse(call?.arguments ?? '{}'))
      .filter(([, value]) => value !== null && value !== '')
      .map(([name, value]) => (typeof value === 'string' ? value : `${name}=${JSON.stringify(value)}`))
      .join(' ');
  } catch {
    return call?.arguments ?? '';
  }
}
