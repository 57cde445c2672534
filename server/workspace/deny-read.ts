import { LRUCache } from 'lru-cache';
import { compileGlob } from './globs.ts';

export const defaultDenyRead: string[] = [
  '**/.env',
  '**/.env.!(example|sample|template|dist|*.example|*.sample|*.template)',
  '**/!(example|sample|template).env',
  '**/{.envrc,.dev.vars}',
  '**/*.{pem,key,p8,p12,pfx,ppk,jks,keystore}',
  '**/id_{rsa,dsa,ecdsa,ed25519,ecdsa_sk,ed25519_sk}',
  '**/{.ssh,.gnupg,.aws,.azure,.kube}',
  '**/{.netrc,.npmrc,.pypirc,.pgpass,.git-credentials,.vault-token}',
  '**/{credentials.json,.credentials.json,credentials.toml,*.tfstate,*.tfstate.backup}',
  '**/{.docker/config.json,.config/gh/hosts.yml,.config/gcloud,.gem/credentials}',
];

/** Whether a pattern names this very path. The folders above it are the caller's to ask about. */
export type DenyRule = (path: string, isFolder: boolean) => boolean;

// Every run asks for the rule of its pin, and nearly all pins have the same patterns.
const rules = new LRUCache<string, DenyRule>({
  max: 32,
  memoMethod: (patterns) => compileRule(JSON.parse(patterns)),
});

export const denyRule = (patterns: string[]): DenyRule => rules.memo(JSON.stringify(patterns));

function compileRule(patterns: string[]): DenyRule {
  const compiled = patterns.map((pattern) => ({
    foldersOnly: pattern.endsWith('/'),
    // Case is ignored everywhere, because on some file systems `.ENV` opens `.env`.
    glob: compileGlob(pattern.replace(/\/+$/, '') || '**', { ignoreCase: true }),
  }));
  return (path, isFolder) => compiled.some(({ foldersOnly, glob }) => (isFolder || !foldersOnly) && glob.test(path));
}
