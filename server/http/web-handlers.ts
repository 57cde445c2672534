import type { webRoutes } from '../contract/web.ts';
import type { Store } from '../store/store.ts';
import { usageByDay } from '../store/usage-days.ts';
import { bearerOf } from './guard.ts';
import type { Handlers } from './server.ts';

export const webHandlers = (spool: () => { store: Store }): Pick<Handlers, keyof typeof webRoutes> => ({
  'POST /v1/web/links': ({ pageAccess, headers }) => pageAccess.link(`${headers.host}`),
  'POST /v1/web/login': ({ pageAccess, body }) => ({ token: pageAccess.login(body.code) }),
  'POST /v1/web/logout': ({ pageAccess, headers }) => ({ revoked: pageAccess.logOut(bearerOf(headers)) }),
  'POST /v1/web/proof': ({ pageAccess, body }) => ({ proof: pageAccess.proof(body.id, body.challenge) }),
  'GET /v1/usage': ({ query }) => ({ items: usageByDay(spool().store, query.days) }),
});
