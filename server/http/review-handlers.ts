import type { reviewRoutes } from '../contract/reviews.ts';
import type { Handlers } from './server.ts';

export const reviewHandlers = (_spool: () => object) => ({}) as Pick<Handlers, keyof typeof reviewRoutes>;
