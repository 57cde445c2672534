export interface ScriptedCall {
  name: string;
  arguments: object;
}

/** How the scripted model answers one question: it yields tool calls, gets their results, and returns its answer. */
export type Play = () => Generator<ScriptedCall[], string, string[]>;

/** Plays by question. */
export type Script = Record<string, Play>;

export const call = (name: string, input: object): ScriptedCall => ({ name, arguments: input });

/** The groups of a match in a tool's result. The script knows nothing else of the project, so no match is a failure. */
export function pick(result: string | undefined, pattern: RegExp): string[] {
  const match = pattern.exec(result ?? '');
  if (!match) throw new Error(`The script looked for ${pattern} in a tool result, but got: ${result}`);
  return match.slice(1);
}
