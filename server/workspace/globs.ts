import picomatch from 'picomatch';

/** Folders such as `app/(admin)` are common, and picomatch would take their name for a group. */
const escapePlainParentheses = (glob: string): string => glob.replace(/(?<![!?*+@\\])\(([^()|]*)\)/g, '\\($1\\)');

/**
 * Compiles a glob for relative paths in NFC. As in a .gitignore, one without a slash matches at any
 * depth, and any other from the top.
 */
export function compileGlob(glob: string, { ignoreCase = false } = {}): RegExp {
  const anchored = glob.includes('/') ? glob.replace(/^\.?\//, '') : `**/${glob}`;
  return picomatch.makeRe(escapePlainParentheses(anchored.normalize()), {
    dot: true,
    nonegate: true,
    posix: true,
    // With `s`, a line break in a name is a character like any other.
    flags: ignoreCase ? 'is' : 's',
  });
}
