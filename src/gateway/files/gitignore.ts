// Reads .gitignore files. The libraries for this compile patterns to regular expressions, on which
// one line of a user's file can backtrack for minutes. Here a match costs pattern times path at most.

const ANY = Symbol('any run');

/** A `*` among characters, or a `**` among path segments. */
type Wild<Item> = typeof ANY | ((item: Item) => boolean);

export interface IgnoreRule {
  readonly negated: boolean;
  readonly foldersOnly: boolean;
  matches(segments: readonly string[]): boolean;
}

/** On a mismatch it goes back to the last wildcard only. */
function matchAll<Item>(pattern: readonly Wild<Item>[], items: ArrayLike<Item>): boolean {
  let [at, index, wildAt, wildIndex] = [0, 0, -1, 0];
  while (index < items.length) {
    const step = pattern[at];
    if (step === ANY) {
      wildAt = at++;
      wildIndex = index;
    } else if (step?.(items[index]!)) {
      at++;
      index++;
    } else if (wildAt < 0) return false;
    else {
      at = wildAt + 1;
      index = ++wildIndex;
    }
  }
  while (pattern[at] === ANY) at++;
  return at === pattern.length;
}

function characterTest(token: string): Wild<string> {
  if (token === '*') return ANY;
  if (token === '?') return () => true;
  const [, not, set] = /^\[([!^]?)(.+)\]$/s.exec(token) ?? [];
  const literal = token.at(-1);
  if (!set) return (character) => character === literal;
  const ranges = [...set.matchAll(/\\?(.)(?:-\\?(.))?/gs)];
  return (character) =>
    ranges.some(([, from = '', to = from]) => from <= character && character <= to) === !not;
}

function segmentTest(glob: string): (name: string) => boolean {
  if (!/[*?[\\]/.test(glob)) return (name) => name === glob;
  const ending = /^\*([^*?[\\]*)$/.exec(glob)?.[1];
  if (ending !== undefined) return (name) => name.endsWith(ending);
  const pattern = glob.match(/\\.|\[[!^]?.[^\]]{0,255}\]|./gs)!.map(characterTest);
  return (name) => matchAll(pattern, name);
}

export function parseGitignore(text: string): IgnoreRule[] {
  return text
    .replace(/^\uFEFF/, '')
    .split('\n')
    .flatMap((written) => {
      const trimmed = written.trimEnd();
      const line = trimmed.endsWith('\\') ? `${trimmed} ` : trimmed;
      const negated = line.startsWith('!');
      const glob = line.slice(+negated).replace(/\/$/, '');
      if (!glob || line.startsWith('#')) return [];
      const foldersOnly = line.endsWith('/');
      if (!glob.includes('/')) {
        const test = segmentTest(glob);
        return { negated, foldersOnly, matches: (path: readonly string[]) => test(path.at(-1)!) };
      }
      // A `**` at the end matches what is inside a folder, and not the folder.
      const parts = glob.replace(/\/\*\*$/, '/**/*').split('/');
      const pattern = parts.filter(Boolean).map((p) => (p === '**' ? ANY : segmentTest(p)));
      return {
        negated,
        foldersOnly,
        matches: (path: readonly string[]) => matchAll(pattern, path),
      };
    });
}
