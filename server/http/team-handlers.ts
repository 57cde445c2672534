import type { teamRoutes } from '../contract/team.ts';
import type { Handlers } from './server.ts';

export const teamHandlers = (_spool: () => object) => ({}) as Pick<Handlers, keyof typeof teamRoutes>;
