import { statSync } from 'node:fs';
import { hostname, userInfo } from 'node:os';
import type { Page, PageQuery } from '../contract/common.ts';
import { SpoolError } from '../contract/errors.ts';
import type { Session } from '../contract/sessions.ts';
import type { RunTable } from '../queue/run-table.ts';
import type { EventLog } from '../store/event-log.ts';
import { newestFirst, toPage } from '../store/paging.ts';
import type { Store } from '../store/store.ts';
import type { Toolbox } from '../tools/toolbox.ts';
import type { Changes } from './changes/changes.ts';
import type { Role } from './role.ts';
import { placeOf, type SessionFilter, type SessionRecord, type SessionTable } from './session-table.ts';
import type { SearchIndex } from './views/search-index.ts';

const LIST_HINT = '`spool session list` shows the sessions.';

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

export interface SessionsParts {
  store: Store;
  log: EventLog;
  sessionTable: SessionTable;
  searchIndex: SearchIndex;
  runs: RunTable;
  toolbox: Toolbox;
  changes: Changes;
  reviewer: Role;
}

/** Finds, lists, moves and removes sessions. */
export class Sessions {
  readonly referencePrefix: string;

  constructor(private readonly parts: SessionsParts) {
    this.referencePrefix = `${userName()}@${hostname()}/${parts.sessionTable.stateFolderId}`;
  }

  /** `name` is an id, a unique prefix of one, a run or check id, a reference, or `last` (within `folder`'s workspace). */
  resolve(name: string, folder?: string): SessionRecord {
    return this.parts.sessionTable.find(name) ?? (name === 'last' ? this.last(folder) : this.meantBy(name));
  }

  private meantBy(name: string): SessionRecord {
    const [, owner, stateFolderId, id = name] = name.match(/^([^/]*@[^/]*)\/([^/]+)\/([^/]+)$/) ?? [];
    if (owner && stateFolderId !== this.parts.sessionTable.stateFolderId) {
      throw new SpoolError(
        'session_elsewhere',
        `The session ${id} lives in ${owner}'s state folder ${stateFolderId}.`,
        'Open it there, or ask its owner for `spool session export`.',
      );
    }
    const [session, ...others] = id
      ? this.parts.sessionTable.withPrefix(this.parts.runs.find(id)?.sessionId ?? id, 5)
      : [];
    if (!session) {
      const meant = this.parts.reviewer.sessionNamed(id);
      if (meant && meant !== id) return this.resolve(meant);
      throw new SpoolError('session_not_found', `There is no session "${name}".`, LIST_HINT);
    }
    if (others.length === 0) return session;
    const ids = [session, ...others].map((each) => each.id).join(', ');
    throw new SpoolError(
      'ambiguous_session',
      `"${name}" starts several session ids, such as ${ids}.`,
      'Give more of the id.',
    );
  }

  list({ workspace, parent, reviews, cursor, limit }: PageQuery & SessionFilter): Page<Session> {
    const filter = {
      workspace: workspace && placeOf(workspace).workspace,
      parent: parent && this.resolve(parent).id,
      reviews,
    };
    const rows = this.parts.sessionTable.recent(filter, newestFirst(cursor), limit + 1);
    return toPage(
      rows,
      limit,
      ({ recency }) => recency,
      (row) => this.present(row),
    );
  }

  move(session: SessionRecord, workspace: string): Session {
    if (this.parts.runs.lockHolder(session.id)?.status === 'running') this.requireIdle(session);
    const { store, sessionTable, searchIndex } = this.parts;
    const place = placeOf(workspace);
    store.write(() => {
      sessionTable.move(session.id, place);
      searchIndex.moved(session.workspace, place.workspace);
    });
    return this.present(sessionTable.get(session.id));
  }

  /** With its sub-agents. */
  async remove(session: SessionRecord): Promise<string> {
    const { store, sessionTable, toolbox, changes } = this.parts;
    const family = [...sessionTable.descendants(session.id), session];
    // A parent that is still running will read its sub-agent's answer.
    for (const id of [...family.map((each) => each.id), session.parentId]) if (id) this.requireIdle({ id });
    store.write(() => {
      for (const { id } of family) sessionTable.delete(id);
    });
    await store.committed();
    for (const { id } of family) await toolbox.forget(id);
    await changes.collect();
    await sessionTable.logs.sweep();
    await store.releaseFreePages();
    return session.id;
  }

  requireIdle({ id }: { id: string }): void {
    const run = this.parts.runs.lockHolder(id);
    if (!run) return;
    throw new SpoolError(
      'session_busy',
      `The session is busy with ${run.id}.`,
      `Wait for it with \`spool wait ${run.id}\`, or end it with \`spool cancel ${run.id}\`.`,
    );
  }

  present(session: SessionRecord): Session {
    const {
      id,
      workspace,
      worktree = null,
      title,
      model,
      parentId,
      forkedFrom,
      totals,
      createdAt,
      updatedAt,
    } = session;
    return {
      id,
      reference: `${this.referencePrefix}/${id}`,
      workspace,
      title,
      model,
      parentId,
      isReview: session.isReview === 1,
      worktree,
      forkedFrom,
      createdAt: new Date(createdAt).toISOString(),
      updatedAt: new Date(updatedAt).toISOString(),
      lastSeq: this.parts.log.lastSeq(id),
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
    const session = this.parts.sessionTable.lastWrittenTo(workspace);
    if (session) return session;
    throw new SpoolError(
      'session_not_found',
      `There is no session in ${workspace} yet.`,
      'Start one with `spool run PROMPT`.',
    );
  }
}
