import type { IncomingMessage } from 'node:http';
import { isIPv4, isIPv6 } from 'node:net';

/**
 * The address by which new guests are counted. Each of `proxies` has appended the address that it
 * saw to `X-Forwarded-For`; whatever stands before those came from the client.
 */
export function clientAddress({ headers, socket }: IncomingMessage, proxies: number): string {
  const forwarded = String(headers['x-forwarded-for'] ?? '').split(',');
  const named = proxies > 0 ? networkOf(forwarded.at(-proxies)?.trim() ?? '') : undefined;
  return named ?? networkOf(socket.remoteAddress ?? '') ?? 'unknown';
}

/** An IPv6 customer has a whole /64 to choose from. Some proxies add the port. */
function networkOf(given: string): string | undefined {
  const address = given
    .replace(/^\[(.*)\](:\d+)?$|^([\d.]+):\d+$/, '$1$3')
    .replace(/^::ffff:(?=\d+\.)|%.*$/i, '');
  if (isIPv4(address)) return address;
  if (!isIPv6(address)) return undefined;
  const normal = new URL(`http://[${address}]`).hostname.slice(1, -1);
  const [head = [], tail = []] = normal.split('::').map((part) => (part ? part.split(':') : []));
  const groups = [...head, ...Array<string>(8 - head.length - tail.length).fill('0'), ...tail];
  return `${groups.slice(0, 4).join(':')}::/64`;
}
