import type { Check } from '../../sdk/portable.ts';
import { useQuery } from '../hooks.ts';
import { Section } from '../parts/layout.tsx';
import { toneOf } from '../parts/status.tsx';

const size = { width: 216, head: 42, row: 26, gapX: 64, gapY: 16 };

interface Node {
  name: string;
  checks: Check[];
  dependsOn: string[];
  x: number;
  y: number;
  height: number;
}

/** In columns, each artifact to the right of those that it depends on. A cycle is cut where it is met. */
function layOut(checks: Check[], dependencies: Map<string, string[]>): Map<string, Node> {
  const groups = Map.groupBy(checks, (check) => check.eval.split('/')[0] ?? '');
  const nodes = new Map<string, Node>();
  const entered = new Set<string>();
  const bottoms = new Map<number, number>();
  function place(name: string): void {
    const own = groups.get(name);
    if (!own || entered.has(name)) return;
    entered.add(name);
    const dependsOn = dependencies.get(name) ?? [];
    dependsOn.forEach(place);
    const x = Math.max(
      0,
      ...dependsOn.flatMap((other) => nodes.get(other) ?? []).map((node) => node.x + size.width + size.gapX),
    );
    const [y, height] = [bottoms.get(x) ?? 0, size.head + own.length * size.row];
    bottoms.set(x, y + height + size.gapY);
    nodes.set(name, { name, checks: own, dependsOn, x, y, height });
  }
  for (const name of groups.keys()) place(name);
  return nodes;
}

function edge(from: Node, to: Node): string {
  const [x1, y1, x2, y2] = [from.x + size.width, from.y + from.height / 2, to.x - 2, to.y + to.height / 2];
  const bend = size.gapX / 2;
  return `M${x1} ${y1}C${x1 + bend} ${y1} ${x2 - bend} ${y2} ${x2} ${y2}m-5 -4l5 4l-5 4`;
}

/** The checks are the verification's; the arrows are as spool.toml declares them now. */
export function ArtifactGraph({ workspace, checks }: { workspace: string; checks: Check[] }) {
  const { data, error } = useQuery((client) => client.all('GET /v1/artifacts', { query: { workspace } }), [workspace]);
  if ((!data && !error) || checks.length === 0) return null;
  const byName = layOut(checks, new Map(data?.map(({ name, dependsOn }) => [name, dependsOn])));
  const nodes = [...byName.values()];
  const width = Math.max(...nodes.map(({ x }) => x + size.width));
  const height = Math.max(...nodes.map(({ y, height }) => y + height));
  const edges = nodes.flatMap((to) =>
    to.dependsOn.flatMap((name) => byName.get(name) ?? []).map((from) => edge(from, to)),
  );
  return (
    <Section title="Artifacts">
      <div class="card graph">
        <div style={{ width: `${width}px`, height: `${height}px` }}>
          <svg width={width} height={height} aria-hidden="true">
            <path d={edges.join('')} />
          </svg>
          {nodes.map(({ name, checks, dependsOn, x, y, height }) => (
            <div
              key={name}
              class="node"
              title={dependsOn.length > 0 ? `Depends on ${dependsOn.join(', ')}` : undefined}
              style={{ left: `${x}px`, top: `${y}px`, width: `${size.width}px`, height: `${height}px` }}
            >
              <h3>{name}</h3>
              {checks.map(({ id, eval: evalId, status }) => (
                <button key={id} type="button" class="quiet" onClick={() => document.getElementById(id)?.focus()}>
                  <span class={`dot ${toneOf(status)}`} />
                  <span class="grow">{evalId.slice(name.length + 1)}</span>
                  <small class={toneOf(status)}>{status}</small>
                </button>
              ))}
            </div>
          ))}
        </div>
      </div>
    </Section>
  );
}
