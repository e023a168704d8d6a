/** Whether `text` stops inside a fence, a table or inline syntax, which `next` then continues. */
export function stopsMidway(text: string, next: string): boolean {
  let fence: string | undefined;
  let paragraph: string[] = [];
  for (const line of text.replace(/\r?\n$/, '').split(/\r?\n/)) {
    const [, marks = '', rest = ''] = /^[\s>*+\d.)-]*(`{3,}|~{3,})(.*)/.exec(line) ?? [];
    const closes = fence !== undefined && marks.startsWith(fence) && !rest.trim();
    const opens = fence === undefined && marks !== '' && !rest.includes('`');
    if (opens || closes) fence = opens ? marks : undefined;
    if (fence || closes || !line.trim()) paragraph = [];
    else paragraph.push(line);
  }
  if (fence) return true;
  const isRow = (line = ''): boolean => line.trimStart().startsWith('|');
  const last = paragraph.at(-1);
  if (isRow(last)) return isRow(next) || !/[|\n]\s*$/.test(text.slice(-80));
  const prose = paragraph.join('\n').replace(/(`+)[^`]+\1/g, '');
  const isOdd = (mark: string): boolean => prose.split(mark).length % 2 === 0;
  return ['`', '**', '$$'].some(isOdd) || /\]\([^\s()]*$/.test(prose.slice(-2000));
}
