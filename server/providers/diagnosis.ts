import type { IncomingHttpHeaders } from 'node:http';
import { asCount, asObject, asText, isObject } from './json.ts';
import type { ProviderError, ProviderErrorCode } from './provider-error.ts';

// Few servers give a cause a stable code, so most causes are known by their wording.

const anyOf = (...wordings: RegExp[]) => new RegExp(wordings.map(({ source }) => source).join('|'), 'i');

const OVERFLOW = anyOf(
  /context_length_exceeded|exceed_context_size|request_too_large/,
  /(prompt|input) is too long|input token count|context size|maximum (context|model|prompt) length/,
  /(exceeds?|greater than|longer than) (the )?(model's )?context (window|length|limit)|context length of only/,
);
const STATED_WINDOW = anyOf(
  /(?:context|model|prompt) (?:length|size|window)(?: is| of| of only)? \(?(\d[\d,]*)/,
  /tokens > (\d+) maximum|context limit: [\d +]+> (\d+)|tokens allowed \(?(\d+)/,
);
const QUOTA =
  /insufficient_quota|billing_error|credit_balance_exhausted|_spend_limit_(exceeded|reached)|_usage_limit_exceeded/;
const BAD_KEY = /authentication_error|invalid_api_key|_invalid_user|api key not valid|valid api key/i;
const UNKNOWN_MODEL = anyOf(
  /model_not_found|(unknown|invalid|no such) model|not a valid model/,
  /\bmodel\b.{0,120}\b(not found|not exist)|not_found_error.* model:/,
);
/** Not as part of a name such as "qwen-image". */
const IMAGE = /(?<![\w/-])(invalid_|input_)?images?(_[a-z_]+)?(?![\w-])|multimodal/i;
/** Local servers say this with a 500, which would otherwise be retried. */
const TAKES_NO_IMAGES = /image input/i;
/** Reasoning that was sent back, or an item's id, which is left out with it. Not a setting such as `reasoning.effort`. */
const REASONING = anyOf(
  /encrypted[_ ]content|thought[_ ]signature|reasoning_(content|details)|'rs_\w+'|type 'reasoning'/,
  /duplicate item|input\[\d+\]\.id/,
  /thinking`? blocks?|thinking\.signature|bound to a different conversation/,
);
/** An error inside a stream has no status, so its name must say that another attempt is in vain. */
const FINAL = /invalid_|not_found|permission_|policy|content_filter|unsupported_|not_eligible|_mismatch|image_/;

/** A response with a bad status, or an error inside a stream, which has only a body. */
export interface Refusal {
  body: unknown;
  status?: number;
  headers?: IncomingHttpHeaders;
}

export type Diagnosis = Pick<ProviderError, 'code' | 'message' | 'retryAfterMs' | 'contextWindow' | 'rejected'>;

interface Complaint {
  message: string;
  /** Its type and codes. */
  labels: string;
  status: number | undefined;
  /** llama.cpp's `n_ctx`. */
  window: number;
}

/** The error shapes of OpenAI, Anthropic, Gemini (in an array), ollama (a string), vLLM and OpenRouter. */
function complaintOf({ body, status }: Refusal): Complaint {
  const outer = asObject(Array.isArray(body) ? body[0] : body);
  const error = [outer.error, outer.detail].find(isObject) ?? outer;
  const said = [error.message, outer.error, outer.detail, body].map(asText).find(Boolean);
  const message = said ?? (Object.values(outer).some(Boolean) ? JSON.stringify(body) : '');
  return {
    message: `${message} ${asText(asObject(error.metadata).raw)}`.slice(0, 4096).replace(/\s+/g, ' ').trim(),
    labels: [error.type, error.code, asObject(error.details).error_code].map(asText).join(' '),
    status: status ?? (/^[45]\d\d$/.test(String(error.code)) ? Number(error.code) : undefined),
    window: asCount(error.n_ctx),
  };
}

function codeOf({ status, labels, message }: Complaint, shouldRetry: unknown): ProviderErrorCode {
  const said = `${labels} ${message}`;
  const isLimited = status === 429 || /rate_limit/.test(labels);
  // A rate limit can speak of token counts too.
  if (status === 413 || (!isLimited && OVERFLOW.test(said))) return 'context_overflow';
  const isRefused = status === 400 || labels.includes('invalid_request');
  if (status === 402 || QUOTA.test(said) || (isRefused && /usage limits|credit balance/i.test(message))) {
    return 'quota_exhausted';
  }
  if (status === 401 || (status === 403 && /\b(key|token)\b/i.test(message)) || BAD_KEY.test(said)) return 'bad_key';
  if (TAKES_NO_IMAGES.test(message)) return 'request_rejected';
  const isPassing = status ? status === 408 || status === 409 || status >= 500 : !FINAL.test(labels);
  if (shouldRetry === 'true' || (shouldRetry !== 'false' && (isLimited || isPassing))) {
    return isLimited ? 'rate_limited' : 'provider_unavailable';
  }
  return UNKNOWN_MODEL.test(said) ? 'unknown_model' : 'request_rejected';
}

function windowOf({ window, message }: Complaint): number | undefined {
  const stated = STATED_WINDOW.exec(message)?.slice(1).find(Boolean);
  return window || Number(stated?.replaceAll(',', '')) || undefined;
}

function rejectedPart({ status, labels, message }: Complaint): Diagnosis['rejected'] {
  const said = `${labels} ${message}`;
  if (status === 413) return OVERFLOW.test(said) ? undefined : 'bytes';
  if (REASONING.test(said)) return 'reasoning';
  return IMAGE.test(said) ? 'image' : undefined;
}

function retryAfterMs(headers: IncomingHttpHeaders): number | undefined {
  const after = asText(headers['retry-after']);
  const waits = [
    Number.parseFloat(asText(headers['retry-after-ms'])),
    /^[\d.]+$/.test(after) ? Number(after) * 1000 : Date.parse(after) - Date.now(),
  ];
  const wait = waits.find(Number.isFinite);
  return wait === undefined ? undefined : Math.max(0, Math.ceil(wait));
}

/** What a server's refusal means. The message is the server's own, and may quote the key. */
export function diagnose(refusal: Refusal): Diagnosis {
  const { headers = {} } = refusal;
  const complaint = complaintOf(refusal);
  const code = codeOf(complaint, headers['x-should-retry']);
  return {
    code,
    message: complaint.message,
    retryAfterMs: retryAfterMs(headers),
    contextWindow: code === 'context_overflow' ? windowOf(complaint) : undefined,
    rejected: code === 'request_rejected' || complaint.status === 413 ? rejectedPart(complaint) : undefined,
  };
}
