import type { Client, Transport } from '@modelcontextprotocol/client';
import type { Environment } from '../contract/common.ts';
import { messageOf } from '../contract/errors.ts';
import type { McpServer } from '../contract/settings.ts';
import { sha256 } from '../store/hash.ts';
import { spoolVersion } from '../store/package.ts';
import { Capture } from '../workspace/processes/capture.ts';
import type { Berth, Processes } from '../workspace/processes/processes.ts';

export const CONNECT_MS = 15_000;
const IDLE_MS = 10 * 60_000;
const COMPLAINT_CHARACTERS = 200;

/** Where a server on stdio is started. */
export interface Site {
  root: string;
  env: Environment;
}

interface Connection {
  client: Promise<Client>;
  users: number;
  idle?: NodeJS.Timeout;
}

/** One connection for each server and workspace. It opens on first use, and again after it has closed or died. */
export class McpConnections {
  private readonly open = new Map<string, Connection>();

  constructor(private readonly processes: Processes) {}

  async use<Result>(server: McpServer, site: Site, work: (client: Client) => Promise<Result>): Promise<Result> {
    const key = sha256(JSON.stringify([site.root, server.command, server.url, server.env, server.headers]));
    const drop = () => {
      if (this.open.get(key) === connection) this.open.delete(key);
      void connection.client.then((client) => client.close()).catch(() => {});
    };
    const connection: Connection = this.open.get(key) ?? { client: this.connect(server, site, () => drop()), users: 0 };
    this.open.set(key, connection);
    connection.users++;
    clearTimeout(connection.idle);
    try {
      const client = await connection.client.catch((error) => {
        drop();
        throw error;
      });
      return await work(client);
    } catch (error) {
      // A server on HTTP that was restarted has forgotten this connection, and nothing else tells of that.
      if (server.url && connection.users === 1) drop();
      throw new Error(withoutSecrets(messageOf(error), server));
    } finally {
      if (--connection.users === 0) connection.idle = setTimeout(drop, IDLE_MS).unref();
    }
  }

  private async connect(server: McpServer, site: Site, onClose: () => void): Promise<Client> {
    const { Client } = await import('@modelcontextprotocol/client');
    const client = new Client({ name: 'spool', version: spoolVersion });
    const complaints = new Capture(COMPLAINT_CHARACTERS);
    const berth = server.url ? undefined : await this.processes.reserve();
    client.onclose = () => {
      void berth?.clear();
      onClose();
    };
    try {
      const transport = berth ? await overStdio(server, site, berth, complaints) : await overHttp(server);
      await client.connect(transport, { timeout: CONNECT_MS });
      return client;
    } catch (error) {
      await berth?.clear();
      throw new Error(`${messageOf(error)} ${complaints}`.trim());
    }
  }
}

async function overStdio({ command = [], env }: McpServer, site: Site, berth: Berth, complaints: Capture) {
  const { StdioClientTransport } = await import('@modelcontextprotocol/client/stdio');
  const [program = '', ...args] = command;
  const environment = { ...site.env, ...env, ...berth.env };
  const transport = new StdioClientTransport({
    command: program,
    args,
    cwd: site.root,
    env: environment,
    stderr: 'pipe',
  });
  transport.stderr?.on('data', (bytes) => complaints.add(String(bytes)));
  const start = transport.start.bind(transport);
  transport.start = async () => {
    await start();
    if (transport.pid) await berth.moor(transport.pid);
  };
  return transport;
}

async function overHttp({ url = '', headers }: McpServer): Promise<Transport> {
  const { StreamableHTTPClientTransport } = await import('@modelcontextprotocol/client');
  return new StreamableHTTPClientTransport(new URL(url), {
    requestInit: { headers },
    // A redirect would carry the headers to another origin.
    fetch: (target, init) => fetch(target, { ...init, redirect: 'error' }),
  });
}

/** A server that refuses a key may quote it, and the message goes into the log. */
function withoutSecrets(message: string, { env, headers }: McpServer): string {
  const secrets = Object.values({ ...env, ...headers }).flatMap((value) => value.split(' '));
  return secrets.filter(({ length }) => length >= 8).reduce((text, secret) => text.replaceAll(secret, '…'), message);
}
