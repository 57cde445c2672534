import { type Disposable, StatusBarAlignment, ThemeColor, type TreeView, window } from 'vscode';
import { counted } from '../web/words.ts';
import type { Findings } from './findings.ts';
import type { Link } from './link.ts';

/** The status bar item, which tells the most pressing thing, and the badge on the view. */
export function showStatus(link: Link, findings: Findings, view: TreeView<unknown>): Disposable {
  const item = window.createStatusBarItem('spool', StatusBarAlignment.Left);
  item.name = 'Spool';

  function state(needs: number): [text: string, command: string] {
    const running = link.live.runs.filter(({ status }) => status === 'running').length;
    if (!link.isOpen) return ['$(debug-disconnect) Spool: offline', 'spool.connect'];
    if (needs > 0) return [`$(bell-dot) Spool: ${needs} waiting for you`, 'spool.sessions.focus'];
    if (running > 0) return [`$(loading~spin) Spool: ${running} running`, 'spool.sessions.focus'];
    if (findings.all.length === 0) return ['$(check) Spool', 'spool.sessions.focus'];
    return [`$(error) Spool: ${counted(findings.all.length, 'finding')}`, 'workbench.actions.view.problems'];
  }

  function update(): void {
    const needs = link.isOpen ? link.live.approvals.length + link.live.stuckRuns.length : 0;
    [item.text, item.command] = state(needs);
    item.tooltip = link.failure;
    item.backgroundColor = needs > 0 ? new ThemeColor('statusBarItem.warningBackground') : undefined;
    view.badge = { value: needs, tooltip: `${needs} waiting for you` };
  }

  link.onChange(update);
  findings.onChange(update);
  update();
  item.show();
  return item;
}
