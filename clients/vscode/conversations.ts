import { Uri, ViewColumn, type WebviewPanel, window } from 'vscode';
import type { Session } from '../sdk/index.ts';
import { titleOf } from '../web/words.ts';
import { showChanges } from './changes.ts';
import type { Link } from './link.ts';
import type { FromView } from './messages.ts';
import { showError } from './notices.ts';
import { Relay } from './relay.ts';

export const VIEW_TYPE = 'spool.conversation';
const TAB_CHARACTERS = 28;

interface Shown {
  panel: WebviewPanel;
  session: Session;
}

/** One editor tab for each open session. What is in it is the web page's conversation. */
export class Conversations {
  private readonly shown = new Map<string, Shown>();

  constructor(
    private readonly link: Link,
    private readonly files: Uri,
  ) {
    // A session is named by its first message.
    link.keepLoaded(['run'], async () => {
      for (const each of [...this.shown.values()].filter(({ session }) => !session.title)) {
        each.session = await this.read(each.session.id);
        entitle(each);
      }
    });
  }

  /** The sessions that a person can see now. */
  get visible(): Session[] {
    return [...this.shown.values()].filter(({ panel }) => panel.visible).map(({ session }) => session);
  }

  async open(id: string): Promise<void> {
    const session = await this.read(id);
    const existing = this.shown.get(session.id);
    if (existing) return existing.panel.reveal();
    const column = [...this.shown.values()][0]?.panel.viewColumn ?? ViewColumn.Beside;
    this.fill({ session, panel: window.createWebviewPanel(VIEW_TYPE, '', column, { retainContextWhenHidden: true }) });
  }

  /** Brings a tab back after the window was reloaded. */
  async deserializeWebviewPanel(panel: WebviewPanel, state?: { sessionId: string }): Promise<void> {
    const session = state && (await this.read(state.sessionId).catch(showError));
    if (session) this.fill({ session, panel });
    else panel.dispose();
  }

  private read(id: string): Promise<Session> {
    return this.link.client.call('GET /v1/sessions/:id', { params: { id } });
  }

  private fill(shown: Shown): void {
    const { panel, session } = shown;
    const { webview } = panel;
    const relay = new Relay(this.link.transport, webview);
    this.shown.set(session.id, shown);
    panel.onDidDispose(() => {
      relay.dispose();
      this.shown.delete(session.id);
    });
    webview.onDidReceiveMessage((message: FromView) => {
      if (message.type === 'request') relay.carry(message);
      else if (message.type === 'abort') relay.abort(message.id);
      else if (message.type === 'openSession') this.open(message.sessionId).catch(showError);
      else showChanges(this.link.client, message.sessionId, message.runId).catch(showError);
    });

    const file = (name: string) => webview.asWebviewUri(Uri.joinPath(this.files, name));
    const policy = `default-src 'none'; script-src ${webview.cspSource}; style-src ${webview.cspSource}; img-src data:; base-uri 'none'; form-action 'none'`;
    entitle(shown);
    panel.iconPath = Uri.joinPath(this.files, 'icon.svg');
    webview.options = { enableScripts: true, localResourceRoots: [this.files] };
    webview.html = `<!doctype html>
      <html lang="en">
        <head>
          <meta charset="utf-8">
          <meta http-equiv="Content-Security-Policy" content="${policy}">
          <link rel="stylesheet" href="${file('page.css')}">
          <script type="module" src="${file('page.js')}"></script>
        </head>
        <body data-session="${encodeURIComponent(session.id)}"></body>
      </html>`;
  }
}

function entitle({ panel, session }: Shown): void {
  const title = [...titleOf(session)];
  panel.title = title.slice(0, TAB_CHARACTERS).join('') + (title.length > TAB_CHARACTERS ? '…' : '');
}
