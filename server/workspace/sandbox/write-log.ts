import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import { createServer, type Socket } from 'node:net';
import { tmpdir } from 'node:os';
import { dirname, join, normalize } from 'node:path';
import { takingTurns } from '../pace.ts';
import { realPathSoFar } from '../paths.ts';
import { filesOpenForWriting } from '../processes/process-list.ts';

/** In the milliseconds of `performance.now()`. */
export type Span = [from: number, to: number];

/** A report is read a little after its write, and those that close together are kept as one. */
const SLACK_MS = 200;
const MOST_PATHS = 200_000;
const LONGEST_SOCKET_PATH = 107;
/** Reports are dropped while the socket's 208 KiB are full, and the kernel counts about this much for each. */
const REPORT_COST = 1024;
const NEARLY_FULL = 160 * 1024;
/** These lead to a file that only the command could name. */
const BY_DESCRIPTOR = /^\/(proc\/|dev\/fd\/(?![12]$))/;

/**
 * Which files a sandboxed command wrote, and when. On Linux the runtime's seccomp helper reports each system call
 * that opens for writing, renames or removes. Where reports may be missing, the command may have written anything.
 */
export class WriteLog {
  readonly socketPath = join(tmpdir(), `spool-${randomUUID()}`);
  /** The command's first process. */
  pid: number | undefined;
  private readonly server = createServer((connection) => this.read(connection));
  /** False where the kernel cannot report. */
  isKept = false;
  private readonly written = new Map<string, number[]>();
  /** A rename changes all that is below its two paths. */
  private readonly renamed = new Map<string, number[]>();
  private readonly gaps: Span[] = [];

  static async open(): Promise<WriteLog | undefined> {
    const log = new WriteLog();
    if (Buffer.byteLength(log.socketPath) > LONGEST_SOCKET_PATH) return undefined;
    return once(log.server.listen(log.socketPath), 'listening').then(
      () => log,
      () => undefined,
    );
  }

  /** `path` is a real path. */
  wasSeenWriting(path: string, span: Span): boolean {
    const has = (paths: Map<string, number[]>, place: string) =>
      !!paths.get(place)?.some((at) => meets([at, at], span));
    const wasRenamed = (place: string): boolean =>
      place !== '/' && (has(this.renamed, place) || wasRenamed(dirname(place)));
    return has(this.written, path) || wasRenamed(path);
  }

  hasGapIn(span: Span): boolean {
    return this.gaps.some((gap) => meets(gap, span));
  }

  /** A file that stays open is written with no further report. */
  async noteOpenFiles(): Promise<string[]> {
    const open = this.pid ? [...(await filesOpenForWriting(this.pid))] : [];
    for (const path of open) note(this.written, path);
    return open;
  }

  /** Reports name paths as the command did. This adds where they lead, at the cost of a look at each. */
  async followLinks(): Promise<void> {
    const turn = takingTurns();
    for (const paths of [this.written, this.renamed]) {
      for (const [path, times] of [...paths]) {
        if (turn.isOver()) await turn.next();
        const real = realPathSoFar(path);
        if (real !== path) paths.set(real, times.concat(paths.get(real) ?? []));
      }
    }
  }

  /** What the command has reported is still read. */
  stopListening(): void {
    this.server.close();
  }

  private read(connection: Socket): void {
    this.isKept = true;
    this.stopListening();
    let [unfinished, lastRead] = ['', performance.now()];
    connection.setEncoding('utf8').on('error', () => this.gaps.push([lastRead, Infinity]));
    connection.on('data', (text: string) => {
      const lines = (unfinished + text).split('\n');
      unfinished = lines.pop() ?? '';
      const unreadable = lines.filter((line) => !this.add(line));
      const wasFull = lines.length * REPORT_COST + 2 * text.length > NEARLY_FULL;
      if (wasFull || unreadable.length > 0) this.gaps.push([lastRead, performance.now()]);
      lastRead = performance.now();
      if (this.written.size + this.renamed.size > MOST_PATHS) connection.destroy(new Error('Too many files'));
    });
  }

  private add(line: string): boolean {
    try {
      const { syscall, path } = JSON.parse(line);
      note(syscall.startsWith('rename') ? this.renamed : this.written, normalize(path));
      return !BY_DESCRIPTOR.test(path);
    } catch {
      return false;
    }
  }
}

const meets = ([start, end]: Span, [from, to]: Span): boolean => end >= from - SLACK_MS && start <= to + SLACK_MS;

function note(paths: Map<string, number[]>, path: string): void {
  const [times, now] = [paths.get(path) ?? [], performance.now()];
  if (now - (times.at(-1) ?? -Infinity) > SLACK_MS / 2) times.push(now);
  paths.set(path, times);
}
