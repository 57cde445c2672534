import type { VerificationSummary } from '../../sdk/portable.ts';
import { usePages } from '../hooks.ts';
import { Ago, Rows, View } from '../parts/layout.tsx';
import { Empty } from '../parts/notes.tsx';
import { Badge } from '../parts/status.tsx';
import { hrefOf } from '../place.ts';
import { countsText, folderName, joined, spent } from '../words.ts';

export const nameOf = ({ kind, subject }: VerificationSummary): string =>
  `${kind === 'review' ? 'Review' : 'Verification'} of ${subject}`;

export function Verifications() {
  const query = usePages(
    (client, cursor) => client.call('GET /v1/verifications', { query: { cursor, limit: 50 } }),
    [],
    ['verification'],
  );
  const text = 'Run `spool review` on a branch, or `spool verify` in a project that declares artifacts.';
  return (
    <View title="Verifications" about="Each verdict belongs to exact inputs, and is reused while they stay the same.">
      <Rows query={query} empty={<Empty icon="verify" title="Nothing verified yet" text={text} />}>
        {(each) => (
          <a key={each.id} class="row" href={hrefOf(`verifications/${each.id}`)}>
            <Badge status={each.status} />
            <div class="grow">
              <h3>{nameOf(each)}</h3>
              <p title={each.workspace}>{joined(folderName(each.workspace), countsText(each))}</p>
            </div>
            <span class="figure">{joined(spent(each.usage), spent(each.saved) && `saved ${spent(each.saved)}`)}</span>
            <Ago at={each.createdAt} />
          </a>
        )}
      </Rows>
    </View>
  );
}
