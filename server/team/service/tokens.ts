import { randomBytes } from 'node:crypto';
import * as z from 'zod';
import { check } from '../../config/parse.ts';
import { SpoolError } from '../../contract/errors.ts';
import { OwnerName, Scope, type TokenHolder } from '../../contract/team-store.ts';
import { randomId, sha256 } from '../../store/hash.ts';
import type { Database } from './database.ts';

/** Lets a secret scanner recognise a token. */
const PREFIX = 'spool_team_';

const NewToken = z.object({ name: OwnerName, scopes: z.array(Scope).min(1) });

export interface Token extends TokenHolder {
  id: string;
}

export interface ListedToken extends Token {
  createdAt: Date;
  revokedAt: Date | null;
  records: number;
}

export class Tokens {
  constructor(private readonly database: Database) {}

  /** The only time that the token itself is seen. */
  async create(request: { name: string; scopes: string[] }): Promise<Token & { token: string }> {
    const hint = 'For example: spool team token create ada --scopes read,publish';
    const { name, scopes } = check(NewToken, request, (problem) => new SpoolError('invalid_request', problem, hint));
    const [id, token] = [randomId(), PREFIX + randomBytes(32).toString('base64url')];
    await this.database.query(
      'INSERT INTO tokens (id, hash, name, scopes) VALUES ($1, $2, $3, $4)',
      id,
      sha256(token),
      name,
      scopes,
    );
    return { token, id, name, scopes };
  }

  /** Asked on every request, so that a revocation holds at once on every replica. */
  async find(token: string): Promise<Token | undefined> {
    if (!token.startsWith(PREFIX)) return undefined;
    const sql = 'SELECT id, name, scopes FROM tokens WHERE hash = $1 AND revoked_at IS NULL';
    return (await this.database.query<Token>(sql, sha256(token)))[0];
  }

  list(): Promise<ListedToken[]> {
    return this.database.query(`
      SELECT id, name, scopes, created_at AS "createdAt", revoked_at AS "revokedAt",
        (SELECT count(*)::int FROM records WHERE token_id = tokens.id) AS records
      FROM tokens ORDER BY created_at`);
  }

  /** One token by its id, or all of an owner's by name. */
  async revoke(nameOrId: string, purge: boolean): Promise<{ revoked: string[]; purged: number }> {
    const result = await this.database.transaction(async (query) => {
      const tokens = await query<{ id: string }>(
        'UPDATE tokens SET revoked_at = coalesce(revoked_at, now()) WHERE $1 IN (name, id) RETURNING id',
        nameOrId,
      );
      const revoked = tokens.map(({ id }) => id);
      const [removed] = await query<{ count: number }>(
        'WITH gone AS (DELETE FROM records WHERE token_id = ANY($1) RETURNING 1) SELECT count(*)::int FROM gone',
        purge ? revoked : [],
      );
      return { revoked, purged: removed?.count ?? 0 };
    });
    if (result.revoked.length > 0) return result;
    throw new SpoolError(
      'not_found',
      `No token has the name or id ${nameOrId}.`,
      '`spool team token list` shows them.',
    );
  }
}
