/** An absolute path with forward slashes and no `.` or `..`, so that a rule cannot be walked around. */
export function resolvePath(cwd: string, path: string): string {
  const whole = /^([a-z]:)?[\\/]/i.test(path) ? path : `${cwd}/${path}`;
  const [root = '', ...segments] = whole.split(/[\\/]/);
  const kept: string[] = [];
  for (const segment of segments) {
    if (segment === '..') kept.pop();
    else if (segment !== '' && segment !== '.') kept.push(segment);
  }
  return `${root}/${kept.join('/')}`;
}
