import type { Environment } from '../../contract/common.ts';

const SECRET_NAME =
  /SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|KEYS?($|_)|TOKEN($|_)|CONNECTION_?STRING|(^|_)(TOKENS|AUTH|PAT|PASS|PWD?|DSN|SALT|COOKIE|HEADERS|WEBHOOK|JWT)($|_)/i;
/** Their names match, but they hold paths. */
const HARMLESS = /^(PWD|SSH_AUTH_SOCK|GIT_CONFIG_KEY_\d+)$/;
const SECRET_VALUES = [
  /:\/\/([^/\s:@]*:[^/\s@]+|[^/\s:@]{16,})@/,
  /-----BEGIN [A-Z ]*PRIVATE KEY/,
  /\b(password|pwd|secret|token|(api|account|access)_?key)["']?\s*[=:]\s*[^\s;]|\bBearer \S/i,
  /(^|[\s=:"'])([sr]k[-_]|gh[pousr]_|github_pat_|glpat-|hf_|npm_[A-Za-z0-9]{20}|pypi-|xox[abprs]-|AKIA|AIza|eyJ)[\w.-]{16}/,
];
/** A value that is shorter than this can be part of another by chance. */
const DISTINCTIVE_LENGTH = 12;

const looksSecret = (value: string): boolean => SECRET_VALUES.some((pattern) => pattern.test(value));

/** For an argument or an address, where a false alarm costs little: also a telling name, a query, or a long random word. */
export const mayHoldSecret = (word: string): boolean =>
  looksSecret(word) ||
  /^(-.*|\w+=.*)(key|token|secret|passw|auth)|(key|token|secret|passw)\w*=|:\/\/.*[@?]|(?=[a-z]*\d)[a-z\d]{20}/i.test(
    word,
  );

/** An environment without what looks like a secret, by its name or its value, or holds one that does. */
export function withoutSecrets(variables: Environment, keyNames: string[]): Environment {
  const entries = Object.entries(variables);
  const isNamedSecret = (name: string) => keyNames.includes(name) || (SECRET_NAME.test(name) && !HARMLESS.test(name));
  // A path, such as that of a key file, is no secret in itself and stands in other variables too.
  const secrets = entries
    .filter(([name, value]) => isNamedSecret(name) && value.length >= DISTINCTIVE_LENGTH && !value.startsWith('/'))
    .map(([, value]) => value);
  return Object.fromEntries(
    entries.filter(
      ([name, value]) =>
        !isNamedSecret(name) && !looksSecret(value) && !secrets.some((secret) => value.includes(secret)),
    ),
  );
}
