import type { changeRoutes } from '../contract/changes.ts';
import type { Handlers } from './server.ts';

export const changeHandlers = (_spool: () => object) => ({}) as Pick<Handlers, keyof typeof changeRoutes>;
