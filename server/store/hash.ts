import { hash, randomUUID } from 'node:crypto';

export const sha256 = (content: string | Buffer): string => hash('sha256', content);

/** 16 random hex digits: short enough to type, and close ids share no prefix. */
export const randomId = (): string => sha256(randomUUID()).slice(0, 16);
