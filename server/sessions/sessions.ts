import { statSync } from 'node:fs';
import { hostname, userInfo } from 'node:os';
import { relative } from 'node:path';
import type { Page, PageQuery } from '../contract/common.ts';
import { SpoolError } from '../contract/errors.ts';
import type { CreateSessionRequest, Session } from '../contract/sessions.ts';
import type { RunTable } from '../queue/run-table.ts';
import type { EventLog } from '../store/event-log.ts';
import { newestFirst, toPage } from '../store/paging.ts';
import type { Store } from '../store/store.ts';
import { findWorkspace } from '../workspace/root.ts';
import type { Pins } from './pins.ts';
import type { Place, SessionRecord, SessionTable } from './session-table.ts';

const LIST_HINT = '`spool session list` shows the sessions.';

function placeOf(path: string): Place {
  const { root, folder } = findWorkspace(path);
  return { workspace: root, folder: relative(root, folder) };
}

function userName(): string {
  try {
    return userInfo().username;
  } catch {
    return `${process.getuid?.()}`; // A container's user may have no name.
  }
}

export function requireWorkspace({ id, workspace }: SessionRecord): void {
  if (statSync(workspace, { throwIfNoEntry: false })?.isDirectory()) return;
  throw new SpoolError(
    'workspace_missing',
    `The session's workspace ${workspace} no longer exists.`,
    `If it was moved, run \`spool session move ${id} NEW_FOLDER\`.`,
  );
}

/** Makes, finds, lists and removes sessions. */
export class Sessions {
  private readonly referencePrefix: string;

  constructor(
    private readonly store: Store,
    private readonly log: EventLog,
    private readonly table: SessionTable,
    private readonly runs: RunTable,
    private readonly pins: Pins,
  ) {
    this.referencePrefix = `${userName()}@${hostname()}/${table.stateFolderId}`;
  }

  async create({ workspace, config, env }: CreateSessionRequest): Promise<Session> {
    const place = placeOf(workspace);
    return this.present(this.table.insert(place, await this.pins.resolve(config, env)));
  }

  /** `name` is an id, a unique prefix of one, a run id, a reference, or `last` (within `folder`'s workspace). */
  resolve(name: string, folder?: string): SessionRecord {
    if (name === 'last') return this.last(folder);
    const [, owner, stateFolderId, id = name] = name.match(/^([^/]*@[^/]*)\/([^/]+)\/([^/]+)$/) ?? [];
    if (owner && stateFolderId !== this.table.stateFolderId) {
      throw new SpoolError(
        'session_elsewhere',
        `The session ${id} lives in ${owner}'s state folder ${stateFolderId}.`,
        'Open it there, or ask its owner for `spool session export`.',
      );
    }
    const [session, ...others] = id ? this.table.withPrefix(this.runs.find(id)?.sessionId ?? id, 5) : [];
    if (!session) throw new SpoolError('session_not_found', `There is no session "${name}".`, LIST_HINT);
    if (others.length === 0) return session;
    const ids = [session, ...others].map((each) => each.id).join(', ');
    throw new SpoolError(
      'ambiguous_session',
      `"${name}" starts several session ids, such as ${ids}.`,
      'Give more of the id.',
    );
  }

  list({ workspace, cursor, limit }: PageQuery & { workspace?: string | undefined }): Page<Session> {
    const rows = this.table.recent(workspace && placeOf(workspace).workspace, newestFirst(cursor), limit + 1);
    return toPage(
      rows,
      limit,
      ({ recency }) => recency,
      (row) => this.present(row),
    );
  }

  move(session: SessionRecord, workspace: string): Session {
    if (this.runs.lockHolder(session.id)?.status === 'running') this.requireIdle(session);
    this.table.move(session.id, placeOf(workspace));
    return this.present(this.table.get(session.id));
  }

  async remove(session: SessionRecord): Promise<string> {
    this.requireIdle(session);
    this.table.delete(session.id);
    await this.store.committed();
    await this.store.releaseFreePages();
    return session.id;
  }

  requireIdle({ id }: SessionRecord): void {
    const run = this.runs.lockHolder(id);
    if (!run) return;
    throw new SpoolError(
      'session_busy',
      `The session is busy with ${run.id}.`,
      `Wait for it with \`spool wait ${run.id}\`, or end it with \`spool cancel ${run.id}\`.`,
    );
  }

  present({ id, workspace, title, model, parentId, forkedFrom, totals, createdAt, updatedAt }: SessionRecord): Session {
    return {
      id,
      reference: `${this.referencePrefix}/${id}`,
      workspace,
      title,
      model,
      parentId,
      forkedFrom,
      createdAt: new Date(createdAt).toISOString(),
      updatedAt: new Date(updatedAt).toISOString(),
      lastSeq: this.log.lastSeq(id),
      usage: totals.usage,
    };
  }

  private last(folder: string | undefined): SessionRecord {
    if (!folder) {
      throw new SpoolError(
        'invalid_request',
        '`last` needs a workspace.',
        'Get its id from /v1/sessions/last?workspace=FOLDER.',
      );
    }
    const { workspace } = placeOf(folder);
    const session = this.table.lastWrittenTo(workspace);
    if (session) return session;
    throw new SpoolError(
      'session_not_found',
      `There is no session in ${workspace} yet.`,
      'Start one with `spool run PROMPT`.',
    );
  }
}
