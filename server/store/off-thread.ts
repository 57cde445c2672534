import { once } from 'node:events';
import { createRequire } from 'node:module';
import { join } from 'node:path';
import { Worker } from 'node:worker_threads';
import { packageRoot } from './package.ts';

const PROGRAM = `
  const { parentPort, workerData: { driver, path, readonly, sql, parameters } } = require('node:worker_threads');
  let db;
  let answer;
  try {
    db = new (require(driver))(path, { readonly, fileMustExist: true });
    const statement = db.prepare(sql);
    answer = { value: statement.reader ? statement.pluck().get(parameters) : void statement.run(parameters) };
  } catch ({ code, message }) {
    answer = { failure: { code, message } };
  }
  db?.close();
  parentPort.postMessage(answer);`;

export interface LongStatement {
  path: string;
  readonly: boolean;
  sql: string;
  parameters?: unknown[];
}

/** For a statement that reads a whole database: on its own thread and connection. Returns its first value. */
export async function runOffThread({ parameters = [], ...statement }: LongStatement): Promise<unknown> {
  const driver = createRequire(join(packageRoot, 'dist/')).resolve('better-sqlite3');
  const worker = new Worker(PROGRAM, { eval: true, workerData: { ...statement, parameters, driver } });
  const [{ value, failure }] = await once(worker, 'message');
  if (failure) throw Object.assign(new Error(failure.message), { code: failure.code });
  return value;
}
