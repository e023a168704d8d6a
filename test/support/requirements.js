// What a heavy suite checks before it starts.
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

export function refuse(message) {
  console.error(message);
  process.exit(2);
}

/** The names that the command line asked for, or else all that are known. */
export function choose(names, known) {
  const unknown = names.find((name) => !known.includes(name));
  if (unknown) refuse(`There is no "${unknown}" in this suite. Choose from: ${known.join(', ')}.`);
  return names.length > 0 ? names : known;
}

/** The path of the first of `names` that is installed. Debian keeps servers in /usr/sbin. */
export function requireProgram(names, debianPackage, otherFolders = []) {
  const folders = [...(process.env.PATH ?? '').split(delimiter), '/usr/sbin', ...otherFolders];
  const path = folders.flatMap((dir) => names.map((name) => join(dir, name))).find(existsSync);
  return path ?? refuse(`This suite needs ${names[0]}: sudo apt-get install ${debianPackage}`);
}
