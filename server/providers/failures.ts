import type { IncomingHttpHeaders } from 'node:http';
import type { Endpoint } from './endpoint.ts';
import { asObject, asText, isObject } from './json.ts';
import { ProviderError, type ProviderErrorCode } from './provider-error.ts';

const LONGEST_MESSAGE = 1000;

const OVERFLOW =
  /context_length_exceeded|exceed_context_size|prompt is too long|maximum context length|context size|input token count|exceeds the context window/i;
const QUOTA = /insufficient_quota|credit_balance_exhausted|_spend_limit_(exceeded|reached)|_usage_limit_exceeded/;
const BAD_KEY = /authentication_error|invalid_api_key|api key not valid|valid api key/i;
const UNKNOWN_MODEL =
  /model_not_found|(unknown|invalid|no such) model|not a valid model|\bmodel\b.{0,120}\b(not found|not exist)|not_found_error.* model:/i;
/** An error inside a stream has no status, so its name must say that another attempt is in vain. */
const FINAL = /invalid_|not_found|permission_|policy|content_filter|unsupported_|not_eligible/;

/** A response with a bad status, or an error inside a stream, which has only a body. */
export interface Refusal {
  body: unknown;
  status?: number;
  headers?: IncomingHttpHeaders;
}

/** The error shapes of OpenAI, Anthropic, Gemini (in an array), ollama (a string), vLLM and OpenRouter. */
function readError(body: unknown): { message: string; labels: string; status: number | undefined } {
  const outer = asObject(Array.isArray(body) ? body[0] : body);
  const error = isObject(outer.error) ? outer.error : outer;
  const detail = isObject(outer.detail) ? outer.detail.message : outer.detail;
  const said = [error.message, outer.error, detail, body].map(asText).find(Boolean);
  const message = said ?? (Object.values(outer).some(Boolean) ? JSON.stringify(body) : '');
  return {
    message: `${message} ${asText(asObject(error.metadata).raw)}`.replace(/\s+/g, ' ').trim(),
    labels: [error.type, error.code, asObject(error.details).error_code].map(asText).join(' '),
    status: /^[45]\d\d$/.test(String(error.code)) ? Number(error.code) : undefined,
  };
}

function codeOf(status: number | undefined, labels: string, message: string, shouldRetry: unknown): ProviderErrorCode {
  const said = `${labels} ${message}`;
  // A rate limit can speak of token counts too.
  if (status === 413 || (status !== 429 && OVERFLOW.test(said))) return 'context_overflow';
  if (status === 402 || QUOTA.test(labels) || (status === 400 && /usage limits|credit balance/i.test(message))) {
    return 'quota_exhausted';
  }
  const isLimited = status === 429 || /rate_limit/.test(labels);
  const isPassing = status ? status === 408 || status === 409 || status >= 500 : !FINAL.test(labels);
  if (status === 401 || (status === 403 && /\b(key|token)\b/i.test(message)) || BAD_KEY.test(said)) return 'bad_key';
  if (shouldRetry === 'true' || (shouldRetry !== 'false' && (isLimited || isPassing))) {
    return isLimited ? 'rate_limited' : 'provider_unavailable';
  }
  return UNKNOWN_MODEL.test(said) ? 'unknown_model' : 'request_rejected';
}

const checkAddress = ({ provider }: Endpoint): string =>
  `Check \`base_url\` and \`wire\` under [providers.${provider}] in config.toml; the URL usually ends in /v1.`;

function hintFor(code: ProviderErrorCode, endpoint: Endpoint, status = 0): string {
  const { provider, keyVariable } = endpoint;
  switch (code) {
    case 'context_overflow':
      return 'Start a new session, or use a model or server setting with a larger context window.';
    case 'quota_exhausted':
      return `Add credit or raise the spending limit with ${provider}, or choose another model with --model.`;
    case 'rate_limited':
      return `Wait and send again, or lower \`max_concurrent\` under [providers.${provider}] in config.toml.`;
    case 'provider_unavailable':
      return 'Send again in a while, or choose another model with --model.';
    case 'bad_key':
      return `Run \`spool auth login ${provider}\`${keyVariable ? `, or set ${keyVariable} to a valid key` : ''}.`;
    case 'unknown_model':
      return 'Run `spool models` to see what is on offer, and choose one with --model.';
    case 'request_rejected':
      if (status === 407) return "Put the proxy's user and password in HTTP(S)_PROXY, then run `spool daemon restart`.";
      if (status === 404 || status === 405 || (status > 0 && status < 400)) return checkAddress(endpoint);
      return 'Change the setting that the message names, or choose another model with --model.';
  }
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

/** Servers quote the key that they refuse, and errors are stored. */
function redact(message: string, { apiKey, headers }: Endpoint): string {
  const values = Object.values(headers).map((value) => value.replace(/^(Bearer|Basic) /i, ''));
  // A key of a letter or two is a placeholder, and to hide it would shred the message.
  const secrets = [apiKey ?? '', ...values.filter((value) => value.length >= 8)].filter((text) => text.length > 2);
  return secrets.reduce((text, secret) => text.replaceAll(secret, '[hidden]'), message).slice(0, LONGEST_MESSAGE);
}

export function refusalError(endpoint: Endpoint, { body, status, headers = {} }: Refusal): ProviderError {
  const error = readError(body);
  const code = codeOf(status ?? error.status, error.labels, error.message, headers['x-should-retry']);
  const what = status ? `answered ${status}` : 'failed during its reply';
  const detail = headers.location ? `a redirect to ${headers.location}, which Spool does not follow.` : error.message;
  const message = redact(`${endpoint.provider} ${what}${detail ? `: ${detail}` : '.'}`, endpoint);
  return new ProviderError(code, message, hintFor(code, endpoint, status), retryAfterMs(headers));
}

/** A 200 that is not what the wire promises, such as a web page. */
export function strangeAnswerError(endpoint: Endpoint, body: unknown, expected: string): ProviderError {
  if (asObject(body).error) return refusalError(endpoint, { body });
  const message = `${endpoint.provider} did not answer with ${expected}.`;
  return new ProviderError('request_rejected', message, checkAddress(endpoint));
}

export function connectionError(endpoint: Endpoint, cause: unknown): ProviderError {
  const { code = '', message } = cause as NodeJS.ErrnoException;
  const { provider, baseUrl } = endpoint;
  const { origin } = new URL(baseUrl);
  const failure = (kind: ProviderErrorCode, hint: string) =>
    new ProviderError(kind, redact(`Cannot reach ${provider} at ${origin}: ${message || code}`, endpoint), hint);
  if (code === 'ERR_INVALID_CHAR' || code === 'ERR_INVALID_HTTP_TOKEN') {
    return failure('request_rejected', `Remove stray characters from the key and the \`headers\` of ${provider}.`);
  }
  if (/CERT|UNABLE_TO_VERIFY/.test(code)) {
    const hint = 'To trust a private authority, name its file in NODE_EXTRA_CA_CERTS and run `spool daemon restart`.';
    return failure('request_rejected', hint);
  }
  return failure('provider_unavailable', `Is the server running at ${origin}? Check the network and any proxy too.`);
}

export function silenceError({ provider, idleTimeoutMs }: Endpoint): ProviderError {
  return new ProviderError(
    'provider_unavailable',
    `${provider} sent nothing new for ${idleTimeoutMs / 1000} s.`,
    `If the model is just slow, raise \`idle_timeout\` under [providers.${provider}] in config.toml.`,
  );
}

export function cutStreamError(endpoint: Endpoint): ProviderError {
  const message = `The stream from ${endpoint.provider} ended before the reply was complete.`;
  return new ProviderError('provider_unavailable', message, hintFor('provider_unavailable', endpoint));
}
