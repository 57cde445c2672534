const previousParts = new Map();

/** What a request on the Responses wire holds, and whether it only adds to its conversation's last one. */
export function inspect(conversation, body) {
  const { instructions, tools, input } = JSON.parse(body);
  const parts = [instructions ?? '', tools ?? [], ...input].map((part) => JSON.stringify(part));
  const before = previousParts.get(conversation);
  previousParts.set(conversation, parts);
  const text = parts.join('');
  const history = [...text.matchAll(/@@(q):\w+:(\w+):|@@(a):(\w+)@@/g)].map((match) =>
    match.slice(1).filter(Boolean).join(':'),
  );
  const seen = { history, agentsMd: text.match(/RULE-\w+/g) ?? [] };
  if (!before) return seen;

  const changed = before.findIndex((part, index) => part !== parts[index]);
  if (changed < 0) return { ...seen, prefix: true };
  let at = 0;
  while (at < before[changed].length && before[changed][at] === parts[changed]?.[at]) at++;
  const around = (part = '') => part.slice(Math.max(0, at - 30), at + 50);
  const where = ['instructions', 'tools'][changed] ?? `input[${changed - 2}]`;
  return { ...seen, prefix: false, diff: { where, was: around(before[changed]), is: around(parts[changed]) } };
}
