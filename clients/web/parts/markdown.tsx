import DOMPurify from 'dompurify';
import highlighter from 'highlight.js/lib/common';
import MarkdownIt from 'markdown-it';
import { useLayoutEffect, useMemo, useRef } from 'preact/hooks';

/** Longer code is shown plain: some grammars take quadratic time. */
const HIGHLIGHT_CHARACTERS = 20_000;
const PIECE_CHARACTERS = 2_000;

const markdown = new MarkdownIt({
  highlight: (code, language) =>
    code.length <= HIGHLIGHT_CHARACTERS && highlighter.getLanguage(language)
      ? highlighter.highlight(code, { language, ignoreIllegals: true }).value
      : '',
}).disable('image');

type Token = ReturnType<typeof markdown.parse>[number];

// The CSP forbids style attributes.
markdown.core.ruler.push('align', ({ tokens }) => {
  for (const token of tokens) {
    const side = token.attrGet('style');
    if (side) token.attrs = [['align', `${side}`.replace('text-align:', '')]];
  }
});

DOMPurify.addHook('afterSanitizeAttributes', (element) => {
  if (element.tagName !== 'A') return;
  // A relative link would lead into this page, which is no place for a model to send a person.
  if (!/^(https?|mailto):/i.test(element.getAttribute('href') ?? '')) return element.removeAttribute('href');
  element.setAttribute('title', `${element.getAttribute('href')}`);
  element.setAttribute('target', '_blank');
  element.setAttribute('rel', 'noopener noreferrer');
});

const sanitised = (html: string) =>
  DOMPurify.sanitize(html, {
    ALLOWED_TAGS:
      'a blockquote br code em h1 h2 h3 h4 h5 h6 hr li ol p pre s span strong table tbody td th thead tr ul'.split(' '),
    ALLOWED_ATTR: ['href', 'class', 'start', 'align'],
    RETURN_DOM_FRAGMENT: true,
  });

/** Cuts between top-level blocks, so that a growing text draws only its last piece again. */
function piecesOf(text: string): { source: string; tokens: Token[] }[] {
  const lines = text.split(/\r\n?|\n/);
  let piece = { source: '', tokens: [] as Token[] };
  const pieces = [piece];
  for (const token of markdown.parse(text, {})) {
    if (token.level === 0 && token.map) {
      if (piece.source.length > PIECE_CHARACTERS) {
        piece = { source: '', tokens: [] };
        pieces.push(piece);
      }
      piece.source += `${lines.slice(...token.map).join('\n')}\n\n`;
    }
    piece.tokens.push(token);
  }
  return pieces;
}

function Piece({ source, tokens }: { source: string; tokens: Token[] }) {
  const element = useRef<HTMLDivElement>(null);
  useLayoutEffect(() => {
    element.current?.replaceChildren(sanitised(markdown.renderer.render(tokens, markdown.options, {})) ?? source);
  }, [source]);
  return <div ref={element} />;
}

/** The one place where text becomes elements. HTML in it stays text, and images stay links. */
export function Markdown({ text }: { text: string }) {
  return useMemo(
    () => (
      <div class="markdown">
        {piecesOf(text).map((piece, index) => (
          <Piece key={index} {...piece} />
        ))}
      </div>
    ),
    [text],
  );
}
