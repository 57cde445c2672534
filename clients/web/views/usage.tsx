import { useState } from 'preact/hooks';
import { useQuery } from '../hooks.ts';
import { Chart, UsageCharts } from '../parts/chart.tsx';
import { Figures, View } from '../parts/layout.tsx';
import { Empty, Loaded } from '../parts/notes.tsx';
import { cost, counted, hitRate, percent, sumOf, tokens, totalTokens } from '../words.ts';

const dayName = new Intl.DateTimeFormat(undefined, { month: 'short', day: 'numeric', timeZone: 'UTC' });

export function UsageView() {
  const [days, setDays] = useState(30);
  const query = useQuery(
    (client) => client.call('GET /v1/usage', { query: { days } }),
    [days],
    ['run', 'verification'],
  );
  const spans = (
    <div class="tabs">
      {[7, 30, 90].map((span) => (
        <button key={span} type="button" aria-current={span === days} onClick={() => setDays(span)}>
          {span} days
        </button>
      ))}
    </div>
  );
  return (
    <View title="Usage" about="All sessions and reviews of this daemon." actions={spans}>
      <Loaded query={query}>
        {({ items }) => {
          const points = items.map((item) => ({ ...item, label: dayName.format(new Date(item.day)) }));
          const sum = (value: (point: (typeof items)[number]) => number) =>
            items.reduce((total, item) => total + value(item), 0);
          const usage = sumOf(items.map((item) => item.usage));
          const [steps, unpriced] = [sum((item) => item.steps), sum((item) => item.unpricedSteps)];
          const [savedTokens, savedCost] = [sum(({ saved }) => totalTokens(saved)), sum(({ saved }) => saved.costUsd)];
          if (steps + savedTokens === 0) {
            return (
              <Empty
                icon="chart"
                title={`No usage in ${days} days`}
                text="Tokens, cost and what reuse saved are charted here."
              />
            );
          }
          return (
            <>
              <Figures
                of={[
                  ['Tokens', tokens(totalTokens(usage)), `in ${counted(steps, 'step')}`],
                  ['Cache hit rate', percent(hitRate(usage)), `${tokens(usage.cacheReadTokens)} tokens read`],
                  [
                    'Cost',
                    steps > 0 && unpriced === steps ? 'Unknown' : cost(usage.costUsd),
                    unpriced > 0 ? `${counted(unpriced, 'step')} with no known price` : 'at list prices',
                  ],
                  savedCost > 0
                    ? ['Saved by reuse', cost(savedCost), `${tokens(savedTokens)} tokens not spent`]
                    : ['Saved by reuse', tokens(savedTokens), 'tokens not spent'],
                ]}
              />
              <div class="charts">
                <UsageCharts per="day" points={points} />
                <Chart
                  title="Saved by reuse"
                  points={points}
                  format={tokens}
                  nothing="No verdict was reused"
                  series={[{ name: 'Tokens', colour: 'saved', value: ({ saved }) => totalTokens(saved) }]}
                />
              </div>
            </>
          );
        }}
      </Loaded>
    </View>
  );
}
