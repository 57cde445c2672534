import { diagnose, type Refusal } from './diagnosis.ts';
import { CHATGPT, type Endpoint } from './endpoint.ts';
import { asObject } from './json.ts';
import { ProviderError, type ProviderErrorCode } from './provider-error.ts';

const LONGEST_MESSAGE = 1000;

const REJECTION_HINTS = {
  image: 'Send a smaller image, or choose a model that reads images with --model.',
  reasoning: 'Send again, or choose another model with --model.',
};

const checkAddress = ({ provider }: Endpoint): string =>
  `Check \`base_url\` and \`wire\` under [providers.${provider}] in config.toml; the URL usually ends in /v1.`;

function hintFor(code: ProviderErrorCode, endpoint: Endpoint, status = 0): string {
  const { provider, keyVariable } = endpoint;
  switch (code) {
    case 'context_overflow':
      return 'Start a new session, or use a model or server setting with a larger context window.';
    case 'quota_exhausted':
      if (provider === CHATGPT) {
        return "The ChatGPT plan's allowance is spent. Wait until it renews, or choose another provider with --model.";
      }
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
      if (status === 403)
        return `Check that your account with ${provider} may use this model, or choose another with --model.`;
      if (status === 407) return "Put the proxy's user and password in HTTP(S)_PROXY, then run `spool daemon restart`.";
      if (status === 404 || status === 405 || (status > 0 && status < 400)) return checkAddress(endpoint);
      return 'Change the setting that the message names, or choose another model with --model.';
  }
}

/** Servers quote the key that they refuse, and errors are stored. */
function redact(message: string, { apiKey, headers }: Endpoint): string {
  const values = Object.values(headers).map((value) => value.replace(/^(Bearer|Basic) /i, ''));
  // A key of a letter or two is a placeholder, and to hide it would shred the message.
  const secrets = [apiKey ?? '', ...values.filter((value) => value.length >= 8)].filter((text) => text.length > 2);
  return secrets.reduce((text, secret) => text.replaceAll(secret, '[hidden]'), message).slice(0, LONGEST_MESSAGE);
}

export function refusalError(endpoint: Endpoint, refusal: Refusal): ProviderError {
  const { status, headers } = refusal;
  const { code, message, ...details } = diagnose(refusal);
  const what = status ? `answered ${status}` : 'failed during its reply';
  const why = headers?.location ? `a redirect to ${headers.location}, which Spool does not follow.` : message;
  const hint =
    details.rejected && details.rejected !== 'bytes'
      ? REJECTION_HINTS[details.rejected]
      : hintFor(code, endpoint, status);
  return new ProviderError(
    code,
    redact(`${endpoint.provider} ${what}${why ? `: ${why}` : '.'}`, endpoint),
    hint,
    details,
  );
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
