import { messageOf, SpoolError } from './contract/errors.ts';
import { Database } from './team/service/database.ts';
import { createTeamServer, type TeamServerOptions } from './team/service/server.ts';
import { Tokens } from './team/service/tokens.ts';

/** A stop that takes longer is cut short. Clients send again what was not answered. */
const STOP_TIMEOUT_MS = 5000;

/** Makes this process a replica of the team store, until a signal stops it. Returns its URL. */
export async function serveTeam(options: TeamServerOptions & { host: string; port: number }): Promise<string> {
  const { host, port } = options;
  const database = await Database.open(process.env.DATABASE_URL);
  try {
    const app = await createTeamServer(database, options);
    const url = await app.listen({ host, port });
    const stop = async () => {
      setTimeout(() => process.exit(1), STOP_TIMEOUT_MS);
      await app.close();
      process.exit(0);
    };
    for (const signal of ['SIGINT', 'SIGTERM']) process.on(signal, stop);
    return url;
  } catch (error) {
    throw new SpoolError(
      'invalid_config',
      `The team store cannot listen on ${host}: ${messageOf(error)}.`,
      `Check --host and --port${options.tls ? ', and that --cert and --key are PEM files that belong together' : ''}.`,
    );
  }
}

export async function withTokens<Result>(work: (tokens: Tokens) => Promise<Result>): Promise<Result> {
  const database = await Database.open(process.env.DATABASE_URL);
  return work(new Tokens(database)).finally(() => database.close());
}
