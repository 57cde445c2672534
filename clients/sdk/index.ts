export { Client, connect } from './client.ts';
export { Daemon, type DaemonOptions } from './daemon.ts';
export * from './portable.ts';
