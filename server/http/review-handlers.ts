import type { reviewRoutes } from '../contract/review-routes.ts';
import type { Verification } from '../contract/reviews.ts';
import type { Reviews } from '../reviews/reviews.ts';
import { pageOf } from '../reviews/views.ts';
import type { Handlers } from './server.ts';

/** `spool()` throws the cause when the store could not be opened. */
export function reviewHandlers(spool: () => { reviews: Reviews }): Pick<Handlers, keyof typeof reviewRoutes> {
  const reviews = () => spool().reviews;
  const awaited = (verification: Verification, wait: boolean | undefined, onClose: (stop: () => void) => void) =>
    wait && verification.status === 'RUNNING' ? reviews().views.settled(verification.id, onClose) : verification;

  return {
    'GET /v1/artifacts': ({ query }) => ({ items: reviews().artifacts(query.workspace), next: null }),
    'POST /v1/verifications': async ({ query, body, onClose }) =>
      awaited(await reviews().intake.accept({ kind: 'verify', ...body }), query.wait, onClose),
    'POST /v1/reviews': async ({ query, body, onClose }) =>
      awaited(await reviews().intake.accept({ kind: 'review', ...body }), query.wait, onClose),
    'GET /v1/verifications': ({ query }) => reviews().views.list(query),
    'GET /v1/verifications/:id': ({ params, query, onClose }) =>
      query.wait
        ? reviews().views.settled(params.id, onClose, query.after)
        : reviews().views.standing(params.id).verification,
    'POST /v1/verifications/:id/cancel': ({ params }) => reviews().verifier.cancel(params.id),
    'GET /v1/checks/:id': ({ params }) => reviews().views.check(params.id),
    'GET /v1/signoffs': ({ query }) => pageOf(reviews().signoffs.waiting(query.workspace), query),
    'POST /v1/checks/:id/signoff': ({ params, body }) => reviews().signoffs.sign(params.id, body),
    'GET /v1/findings': ({ query }) => pageOf(reviews().findings.list(query.workspace, query.dismissed), query),
    'POST /v1/findings/:id/dismiss': ({ params, body }) =>
      reviews().findings.dismiss(body.workspace, params.id, body.reason),
    'POST /v1/fixes': async ({ query, body, onClose }) => {
      const fix = await reviews().fixes.start(body);
      return query.wait ? reviews().fixes.settled(fix.run.id, onClose) : fix;
    },
    'GET /v1/fixes/:id': ({ params, query, onClose }) => {
      const { fixes } = reviews();
      if (query.wait === 'run') return fixes.ran(params.id, onClose);
      return query.wait === 'true' ? fixes.settled(params.id, onClose) : fixes.present(params.id);
    },
    'POST /v1/prune': ({ body }) => reviews().collector.prune(body.dryRun),
  };
}
