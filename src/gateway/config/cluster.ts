// The keys of a gateway that is one of several.

import { reject, text, whole } from './values.js';

/** Within the 30 s that Kubernetes allows by default. */
export const DRAIN_MS = 25_000;

export const clusterKeys = {
  // The message never quotes it, since it may hold a password.
  database: text
    .regex(/^postgres(ql)?:\/\//, 'must be a URL like postgres://user:password@host/name')
    .optional(),
  advertise: text
    .transform((value, context) => {
      // Kubernetes gives a pod's IPv6 address with no brackets.
      const url = URL.parse(
        value.replace(/^(https?:\/\/)((?:[\da-f]*:){2,}[\da-f]*)(:\d+)$/i, '$1[$2]$3'),
      );
      const usable =
        url && /^https?:$/.test(url.protocol) && !['0.0.0.0', '[::]'].includes(url.hostname);
      return usable
        ? url.origin
        : reject(context, `"${value}" is not an address like http://10.0.0.1:8787`);
    })
    .optional(),
};

export const clusterLimits = {
  drainMs: whole(0).optional(),
  databaseOutageMs: whole(0).default(30_000),
};

/** What no child process may see of `database`. A short password could be any variable's value. */
export function databaseSecrets(database: string | undefined): (string | undefined)[] {
  if (!database) return [];
  const passwords = [URL.parse(database)?.password, process.env.PGPASSWORD];
  return [database, ...passwords.filter((password = '') => password.length >= 12)];
}
