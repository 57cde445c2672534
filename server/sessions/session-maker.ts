import { mkdirSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import type { LockfileControls } from '../config/schema.ts';
import type { Environment } from '../contract/common.ts';
import type { Difference } from '../contract/config.ts';
import { messageOf, SpoolError } from '../contract/errors.ts';
import type { CreateSessionRequest, ForkRequest } from '../contract/sessions.ts';
import type { Worktrees } from './changes/worktrees.ts';
import { differences, lockOf, writeLockfile } from './pin/lockfile.ts';
import { applyOverride, type Pins } from './pin/pins.ts';
import type { Resolver, ResolverParts } from './pin/resolver.ts';
import { type RepinParts, repin, WARNING } from './run/recorder.ts';
import { type NewSession, type Place, placeOf, type SessionRecord } from './session-table.ts';
import { requireWorkspace } from './sessions.ts';

export interface MakerParts extends RepinParts, Pick<ResolverParts, 'configs'> {
  pins: Pins;
  resolver: Resolver;
  worktrees: Worktrees;
}

/** Makes sessions: new ones and forks, each with its lockfile. */
export class SessionMaker {
  constructor(private readonly parts: MakerParts) {}

  async create(request: CreateSessionRequest): Promise<SessionRecord> {
    const { resolver, worktrees } = this.parts;
    const place = placeOf(request.workspace);
    const { pin, controls, warnings } = await resolver.pin(place, request);
    const insert = (own: Place) => {
      const session = this.insert({ place: own, pin }, controls);
      for (const text of warnings) this.parts.sessionTable.holdNote(session.id, { topic: WARNING, text });
      return session;
    };
    return request.worktree ? worktrees.create(place, pin, request.env, insert) : insert(place);
  }

  /** Copies no event, so it costs the same at any length. */
  async fork(source: SessionRecord, request: ForkRequest): Promise<SessionRecord> {
    const { log, pins, resolver, configs, sessionTable } = this.parts;
    const { at: seq = log.lastSeq(source.id) } = request;
    if (source.isReview) {
      throw new SpoolError(
        'invalid_request',
        "A reviewer's session cannot be forked.",
        'Ask it with `spool session send`.',
      );
    }
    if (seq > log.lastSeq(source.id)) {
      const problem = `The session ends at event ${log.lastSeq(source.id)}.`;
      throw new SpoolError('invalid_request', problem, '`spool session show SESSION --json` numbers the events.');
    }
    const pin = pins.at(source.id, seq);
    const override = await resolver.override(source, pin, request);
    const { controls } = configs.latestValid(source.workspace).flags(request);
    const forkedFrom = { sessionId: sessionTable.get(source.id).id, seq };
    return this.insert(
      { place: source, pin, title: source.title, forkedFrom },
      controls,
      override && applyOverride(pin, override),
    );
  }

  /** Within one write, so that a failed export leaves no session. */
  insert(session: NewSession, controls?: LockfileControls, overridden = session.pin): SessionRecord {
    const { store, sessionTable, configs } = this.parts;
    const { export_dir, save_model_defaults } =
      controls ?? configs.latestValid(session.place.workspace).flags({}).controls;
    return store.write(() => {
      const { id } = sessionTable.insert(session);
      repin(this.parts, id, null, session.pin, overridden);
      if (export_dir) exportLockfile(export_dir, id, writeLockfile(lockOf(overridden, save_model_defaults)));
      return sessionTable.get(id);
    });
  }

  lockfile({ pinHash, workspace }: SessionRecord): string {
    const { pins, configs } = this.parts;
    return writeLockfile(lockOf(pins.read(pinHash), configs.latestValid(workspace).user.lockfile.save_model_defaults));
  }

  async drift(session: SessionRecord, env: Environment | undefined): Promise<Difference[]> {
    requireWorkspace(session);
    const pinned = this.parts.pins.read(session.pinHash);
    const { pin } = await this.parts.resolver.pin(session, { env, profile: pinned.baseline.profile });
    const [locked, now] = [pinned.spoolVersion, pin.spoolVersion];
    return [
      ...differences(lockOf(pinned), lockOf(pin)),
      ...(locked === now ? [] : [{ key: 'spool_version', locked, now }]),
    ];
  }
}

function exportLockfile(folder: string, sessionId: string, text: string): void {
  const path = join(folder, `${sessionId}.config.lock.toml`);
  try {
    mkdirSync(folder, { recursive: true });
    writeFileSync(path, text);
  } catch (error) {
    throw new SpoolError(
      'export_failed',
      `The lockfile ${path} could not be written (${messageOf(error)}), so no session was made.`,
      'Correct lockfile.export_dir.',
    );
  }
}
