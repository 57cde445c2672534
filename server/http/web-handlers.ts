import type { webRoutes } from '../contract/web.ts';
import type { Handlers } from './server.ts';

export const webHandlers = (_spool: () => object) => ({}) as Pick<Handlers, keyof typeof webRoutes>;
