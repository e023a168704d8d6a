import type { Client } from '../session/types.js';
import { toLocalTools } from './page-tools.js';
import { toSources } from './servers.js';
import type { AppHost, AppHostOptions, PageTool } from './types.js';

/** What one caller of `createAppHost` has asked for. */
interface Share {
  readonly storage?: string;
  servers: ReturnType<typeof toSources>;
  tools: readonly PageTool[];
}

const hosts = new WeakMap<Client, { host: AppHost; shares: Set<Share> }>();

/** The earlier of two entries with the same name. */
function firstOfEach<Entry>(entries: Entry[], nameOf: (entry: Entry) => string): Entry[] {
  const byName = new Map<string, Entry>();
  for (const entry of entries) if (!byName.has(nameOf(entry))) byName.set(nameOf(entry), entry);
  return [...byName.values()];
}

function checked(tools: readonly PageTool[] | undefined): readonly PageTool[] {
  toLocalTools(tools);
  return tools ?? [];
}

/**
 * A client offers its agent one set of servers, so all callers get the same host. Each sets its own
 * servers and tools in it, and the last to close ends it.
 */
export function shareHost(
  client: Client,
  { servers, tools, storage }: AppHostOptions,
  create: (storageScope: () => string | undefined) => AppHost,
): AppHost {
  const share: Share = { storage, servers: toSources(servers), tools: checked(tools) };
  const shares = (hosts.get(client)?.shares ?? new Set<Share>()).add(share);
  const host =
    hosts.get(client)?.host ??
    create(() => [...shares].find((each) => each.storage !== undefined)?.storage);
  hosts.set(client, { host, shares });

  const offerServers = (): void => {
    const entries = [...shares].flatMap((each) => Object.entries(each.servers));
    host.setServers(Object.fromEntries(firstOfEach(entries, ([name]) => name)));
  };
  const offerTools = (): void => {
    const all = [...shares].flatMap((each) => each.tools);
    host.setTools(firstOfEach(all, ({ name }) => name));
  };
  offerServers();
  offerTools();

  const own: Pick<AppHost, 'setServers' | 'setTools' | 'close'> = {
    setServers(given) {
      share.servers = toSources(given);
      if (shares.has(share)) offerServers();
    },
    setTools(given) {
      share.tools = checked(given);
      if (shares.has(share)) offerTools();
    },
    close() {
      if (shares.has(share) && shares.size === 1) {
        hosts.delete(client);
        host.close();
      }
      if (!shares.delete(share) || shares.size === 0) return;
      offerServers();
      offerTools();
    },
  };
  const prototype = Object.getPrototypeOf(host) as object;
  const methods = Reflect.ownKeys(prototype)
    .filter((key) => key !== 'constructor')
    .map((key) => [key, (Reflect.get(host, key) as () => unknown).bind(host)]);
  return { ...host, ...Object.fromEntries(methods), ...own };
}
