import { useState } from 'preact/hooks';
import type { Usage } from '../../sdk/portable.ts';
import { cost, hitRate, percent, tokens } from '../words.ts';

/** A handful of bars keeps the width that this many would have. */
const LEAST_SLOTS = 12;

export interface Series<Point> {
  name: string;
  colour: 'cached' | 'fresh' | 'output' | 'money' | 'saved';
  value(point: Point): number;
}

interface ChartProps<Point> {
  title: string;
  points: Point[];
  series: Series<Point>[];
  format(value: number): string;
  /** The top of the scale. Default: a round number over the tallest bar. */
  top?: number;
  /** What to say when every value is zero. */
  nothing?: string;
}

function roundedUp(value: number): number {
  const unit = 10 ** Math.floor(Math.log10(value));
  return ([1, 2, 3, 4, 6, 8].find((step) => step * unit >= value) ?? 10) * unit;
}

/** Stacked bars. The pointer or the arrow keys pick one, whose values the legend then gives. */
export function Chart<Point extends { label: string }>(props: ChartProps<Point>) {
  const { title, points, series, format, nothing = 'Nothing yet' } = props;
  const [picked, pick] = useState<number>();
  const tallest = Math.max(0, ...points.map((point) => series.reduce((sum, { value }) => sum + value(point), 0)));
  const top = props.top ?? roundedUp(tallest);
  const at = picked ?? points.length - 1;
  const point = points[at];
  const onKeyDown = ({ key }: KeyboardEvent) => {
    const next = at + ({ ArrowLeft: -1, ArrowRight: 1 }[key] ?? 0);
    if (points[next]) pick(next);
  };
  const width = `${Math.min(100, (100 * points.length) / LEAST_SLOTS)}%`;
  return (
    <figure class="card chart">
      <figcaption>
        <h3>{title}</h3>
        {tallest > 0 && point && (
          <p class="legend">
            <span>{point.label}</span>
            {series.map(({ name, colour, value }) => (
              <span key={name}>
                <i class={colour} /> {name} <b>{format(value(point))}</b>
              </span>
            ))}
          </p>
        )}
      </figcaption>
      {tallest === 0 || !point ? (
        <p class="blank muted">{nothing}</p>
      ) : (
        <div class="plot">
          <div class="scale">
            {[top, top / 2, 0].map((value) => (
              <span key={value}>{value ? format(value) : 0}</span>
            ))}
          </div>
          <div
            class="bars"
            role="slider"
            tabIndex={0}
            aria-label={title}
            aria-valuemax={points.length - 1}
            aria-valuenow={at}
            aria-valuetext={[point.label, ...series.map(({ name, value }) => `${name} ${format(value(point))}`)].join(
              ', ',
            )}
            onKeyDown={onKeyDown}
            onPointerLeave={() => pick(undefined)}
          >
            {points.map((each, index) => (
              <div key={each.label} class={index === picked ? 'picked' : ''} onPointerEnter={() => pick(index)}>
                {series.map(({ name, colour, value }) => (
                  <i key={name} class={colour} style={{ height: `${(100 * value(each)) / top}%` }} />
                ))}
              </div>
            ))}
          </div>
          <div class="axis" style={{ width }}>
            <span>{points[0]?.label}</span>
            {points.length > 3 && <span>{points.at(-1)?.label}</span>}
          </div>
        </div>
      )}
    </figure>
  );
}

interface UsagePoint {
  label: string;
  usage: Usage;
}

export const UsageCharts = ({ points, per }: { points: UsagePoint[]; per: 'step' | 'day' }) => (
  <>
    <Chart
      title={`Tokens per ${per}`}
      points={points}
      format={tokens}
      series={[
        { name: 'Cached', colour: 'cached', value: ({ usage }) => usage.cacheReadTokens },
        { name: 'New input', colour: 'fresh', value: ({ usage }) => usage.inputTokens - usage.cacheReadTokens },
        { name: 'Output', colour: 'output', value: ({ usage }) => usage.outputTokens },
      ]}
    />
    <Chart
      title={`Cost per ${per}`}
      points={points}
      format={cost}
      nothing={points.some(({ usage }) => usage.inputTokens > 0) ? 'No price is known' : undefined}
      series={[{ name: 'Cost', colour: 'money', value: ({ usage }) => usage.costUsd ?? 0 }]}
    />
    <Chart
      title="Cache hit rate"
      points={points}
      format={percent}
      top={1}
      nothing="Nothing was read from a cache"
      series={[{ name: 'Of input', colour: 'cached', value: ({ usage }) => hitRate(usage) }]}
    />
  </>
);
