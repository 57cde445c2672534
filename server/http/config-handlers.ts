import type { configRoutes } from '../contract/config.ts';
import { type ConfigViews, configSchema } from '../sessions/pin/config-views.ts';
import type { Handlers } from './server.ts';

export const configHandlers = (
  spool: () => { configViews: ConfigViews },
): Pick<Handlers, keyof typeof configRoutes> => ({
  'POST /v1/config': ({ body }) => spool().configViews.show(body),
  'GET /v1/config/schema': ({ query }) => configSchema(query.file),
  'POST /v1/init': ({ body }) => spool().configViews.init(body),
  'POST /v1/trust': ({ body }) => spool().configViews.trust(body),
  'DELETE /v1/trust': ({ query }) => ({ removed: spool().configViews.revoke(query.workspace) }),
});
