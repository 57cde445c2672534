import type { Check, Finding, Verification } from '../../sdk/index.ts';
import { lacksVerdict, reasonOf, ruleOf } from './checks.ts';

const levelOf = ({ blocking, priority }: Finding) => (blocking ? 'error' : priority === 'P3' ? 'note' : 'warning');

// SARIF takes braces for placeholders, and brackets for links.
const message = (text: string) => ({ text: text.replace(/[{}]/g, '$&$&').replace(/[[\]]/g, '\\$&') });

const locationOf = (path: string, line: number) => ({
  physicalLocation: {
    artifactLocation: { uri: path.split('/').map(encodeURIComponent).join('/'), uriBaseId: '%SRCROOT%' },
    region: { startLine: line },
  },
});

function resultsOf(check: Check, ruleId: string): object[] {
  // Code scanning drops a result with no location, so a RED with no findings points at its declaration.
  if (check.status === 'RED' && check.findings.length === 0) {
    return [{ ruleId, level: 'error', message: message(reasonOf(check)), locations: [locationOf('spool.toml', 1)] }];
  }
  return check.findings.map((finding) => ({
    ruleId,
    level: levelOf(finding),
    message: message(`${finding.title}\n\n${finding.detail}`.trim()),
    locations: [locationOf(finding.path, finding.line)],
    partialFingerprints: { 'spoolFinding/v1': finding.id },
    properties: { priority: finding.priority },
    ...(finding.dismissed && { suppressions: [{ kind: 'external', justification: finding.dismissed.reason }] }),
  }));
}

/** SARIF 2.1.0. A check with no verdict makes the invocation unsuccessful, so no results never reads as GREEN. */
export function toSarif(verification: Verification, version: string): object {
  const { checks } = verification;
  const unfinished = checks.filter(lacksVerdict);
  const rules = [...new Set(checks.map((check) => ruleOf(verification, check)))].map((id) => ({ id }));
  const toolExecutionNotifications = [
    ...unfinished.map((check) => ({ level: 'error', message: message(`${check.eval}: ${reasonOf(check)}`) })),
    ...verification.warnings.map((warning) => ({ level: 'warning', message: message(warning) })),
  ];
  return {
    $schema: 'https://json.schemastore.org/sarif-2.1.0.json',
    version: '2.1.0',
    runs: [
      {
        tool: { driver: { name: 'Spool', version, rules } },
        invocations: [{ executionSuccessful: unfinished.length === 0, toolExecutionNotifications }],
        results: checks.flatMap((check) => resultsOf(check, ruleOf(verification, check))),
      },
    ],
  };
}
