import { check } from '../../config/parse.ts';
import { messageOf } from '../../contract/errors.ts';
import { filedUnder, type PublishResponse, SharedVerdict, teamLimits } from '../../contract/team-store.ts';
import type { Database } from './database.ts';
import type { Token } from './tokens.ts';

/** Throws the reason why this token may not publish this. */
function admit(sent: unknown, { name, scopes }: Token): { key: string; id: string; json: string } {
  const verdict = check(SharedVerdict, sent, (problem) => new Error(problem));
  const scope = verdict.kind === 'human' ? 'human' : 'publish';
  if (!scopes.includes(scope)) throw new Error(`The token lacks the scope ${scope}.`);
  const json = JSON.stringify({ ...verdict, publisher: name });
  if (Buffer.byteLength(json) > teamLimits.recordBytes) throw new Error(`It is over ${teamLimits.recordBytes} bytes.`);
  return { key: filedUnder(verdict), id: verdict.id, json };
}

export class Records {
  constructor(private readonly database: Database) {}

  /** The response, as JSON: each record was validated and serialised when it was published. */
  async lookup(keys: string[]): Promise<string> {
    const rows = await this.database.query<{ record: string }>(
      'SELECT record::text FROM records WHERE key = ANY($1) ORDER BY published_at, id',
      keys,
    );
    return `{"records":[${rows.map(({ record }) => record).join(',')}]}`;
  }

  /** A record that is already there stays as it is, so a client may send again whatever it is unsure of. */
  async publish(sent: { id: string }[], token: Token): Promise<PublishResponse | 'revoked'> {
    const refused: PublishResponse['refused'] = [];
    const admitted = sent.flatMap((record) => {
      try {
        return [admit(record, token)];
      } catch (error) {
        refused.push({ id: record.id, reason: messageOf(error) });
        return [];
      }
    });
    // The lock makes a purge wait for this, so that nothing arrives behind it. The order avoids deadlocks.
    const [live] = await this.database.query<{ added: number }>(
      `WITH token AS (SELECT id FROM tokens WHERE id = $1 AND revoked_at IS NULL FOR SHARE),
      stored AS (
        INSERT INTO records (key, id, token_id, record)
        SELECT sent.key, sent.id, token.id, sent.record::json
        FROM token, unnest($2::text[], $3::text[], $4::text[]) AS sent (key, id, record)
        ORDER BY sent.key, sent.id
        ON CONFLICT DO NOTHING RETURNING 1)
      SELECT (SELECT count(*)::int FROM stored) AS added FROM token`,
      token.id,
      admitted.map(({ key }) => key),
      admitted.map(({ id }) => id),
      admitted.map(({ json }) => json),
    );
    return live ? { publisher: token.name, added: live.added, refused } : 'revoked';
  }
}
