import type { Environment } from '../contract/common.ts';

const SECRET_NAME =
  /SECRET|PASSW(OR)?D|PASSPHRASE|CREDENTIAL|(API|ACCESS|PRIVATE)_?KEY|TOKEN($|_)|(^|_)(KEYS?|TOKENS|AUTH|PAT|PASS|PWD|DSN|COOKIE|HEADERS|WEBHOOK|JWT)($|_)/i;
/** Their names match, but they hold paths. */
const HARMLESS = /^(PWD|SSH_AUTH_SOCK|GIT_CONFIG_KEY_\d+)$/;
const SECRET_VALUE =
  /:\/\/[^/\s:@]*:[^/\s@]+@|-----BEGIN [A-Z ]*PRIVATE KEY|(^|[\s=:"'])(sk-|gh[pousr]_|github_pat_|glpat-|xox[abprs]-|AKIA|AIza|eyJ)[\w.-]{16}/;
/** A value that is shorter than this can be part of another by chance. */
const DISTINCTIVE_LENGTH = 12;

export const looksSecret = (value: string): boolean => SECRET_VALUE.test(value);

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
