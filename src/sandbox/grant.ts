/** Lists of `scheme://host[:port][/path]`, where the host may start with `*.`. */
export interface AppDomains {
  /** For fetch, XHR and WebSocket. */
  connectDomains?: string[];
  /** For scripts, styles, images, fonts and media. */
  resourceDomains?: string[];
  /** For nested frames. */
  frameDomains?: string[];
  /** For `<base href>`. */
  baseUriDomains?: string[];
}

const FEATURES = {
  camera: 'camera',
  microphone: 'microphone',
  geolocation: 'geolocation',
  clipboardWrite: 'clipboard-write',
} as const;

export type AppPermission = keyof typeof FEATURES;

export const DEFAULT_PERMISSIONS: readonly AppPermission[] = ['clipboardWrite'];

export interface SandboxRules {
  /** For each list given, an App keeps only the declared domains that it covers. It never adds any. */
  csp?: AppDomains;
  /** What an App gets if it asks for it. Default: `['clipboardWrite']`. */
  permissions?: readonly AppPermission[];
}

/** What one App may do. */
export interface Grant {
  readonly csp: Required<AppDomains>;
  readonly permissions: readonly AppPermission[];
  /** Declared entries that are not domains. */
  readonly malformed: readonly unknown[];
}

const LABEL = '[a-z0-9-]+';
const SOURCE = new RegExp(
  `^(https?|wss?)://(\\*(?:\\.${LABEL}){2,}|${LABEL}(?:\\.${LABEL})*)(?::(\\d{1,5}))?(/[\\w.~%/@+=-]*)?$`,
  'i',
);

const isSource = (entry: unknown): entry is string =>
  typeof entry === 'string' && SOURCE.test(entry);

function parse(source: string): { scheme: string; host: string; port: number; path: string } {
  const [, scheme = '', host = '', port, path = '/'] = SOURCE.exec(source)!;
  return {
    scheme: scheme.toLowerCase(),
    host: host.toLowerCase(),
    port: Number(port ?? (/^(https|wss)$/i.test(scheme) ? 443 : 80)),
    path,
  };
}

/** Whether every URL that `narrow` allows is allowed by `wide` too. */
function covers(wide: string, narrow: string): boolean {
  const [a, b] = [parse(wide), parse(narrow)];
  return (
    a.scheme === b.scheme &&
    a.port === b.port &&
    (a.host.startsWith('*') ? b.host.endsWith(a.host.slice(1)) : a.host === b.host) &&
    (a.path.endsWith('/') ? b.path.startsWith(a.path) : a.path === b.path)
  );
}

function intersect(declared: string[], allowed: string[]): string[] {
  return declared.flatMap((source) =>
    allowed.some((limit) => covers(limit, source))
      ? [source]
      : allowed.filter((limit) => covers(source, limit)),
  );
}

/** What an App asks for, as far as it is well formed and the page allows it. `asked` is untrusted. */
export function grant(
  asked: { csp?: AppDomains; permissions?: Partial<Record<AppPermission, unknown>> },
  rules: SandboxRules = {},
): Grant {
  const malformed: unknown[] = [];
  const list = (kind: keyof AppDomains): string[] => {
    const entries: unknown[] = [asked.csp?.[kind] ?? []].flat();
    malformed.push(...entries.filter((entry) => !isSource(entry)));
    const declared = entries.filter(isSource);
    const allowed = rules.csp?.[kind];
    return [
      ...new Set(allowed ? intersect(declared, [allowed].flat().filter(isSource)) : declared),
    ];
  };
  const permitted = rules.permissions ?? DEFAULT_PERMISSIONS;
  return {
    csp: {
      connectDomains: list('connectDomains'),
      resourceDomains: list('resourceDomains'),
      frameDomains: list('frameDomains'),
      baseUriDomains: list('baseUriDomains'),
    },
    permissions: (Object.keys(FEATURES) as AppPermission[]).filter(
      (name) => permitted.includes(name) && asked.permissions?.[name],
    ),
    malformed,
  };
}

export function allowsFrame({ csp }: Grant, url: string): boolean {
  const { origin, pathname } = new URL(url);
  const page = [origin + pathname, origin].find(isSource);
  return page !== undefined && csp.frameDomains.some((source) => covers(source, page));
}

/** `'self'` is left out on purpose: in a `srcdoc` frame Chromium takes it for the page's origin. */
export function contentSecurityPolicy({ csp }: Grant): string {
  const resources = ['data:', 'blob:', ...csp.resourceDomains];
  return [
    ['default-src', "'none'"],
    ['script-src', "'unsafe-inline'", "'unsafe-eval'", ...resources],
    ['style-src', "'unsafe-inline'", ...resources],
    ['img-src', ...resources],
    ['media-src', ...resources],
    ['font-src', ...resources],
    ['connect-src', 'data:', 'blob:', ...csp.connectDomains],
    ['worker-src', 'data:', 'blob:'],
    ['frame-src', ...(csp.frameDomains.length ? csp.frameDomains : ["'none'"])],
    ['object-src', "'none'"],
    ['form-action', "'none'"],
    ['base-uri', 'about:', ...csp.baseUriDomains],
  ]
    .map((directive) => directive.join(' '))
    .join('; ');
}

/** What an embedded video player needs. A nested frame gets only what each frame around it has. */
const PLAYER_FEATURES = ['autoplay', 'encrypted-media', 'fullscreen'];

/** A frame's `allow` attribute. Only `*` matches an opaque origin. */
export function allowAttribute(
  permissions: readonly AppPermission[],
  { players }: { players?: boolean } = {},
): string {
  const features = permissions
    .filter((name) => Object.hasOwn(FEATURES, name))
    .map((name) => FEATURES[name]);
  return [...features, ...(players ? PLAYER_FEATURES : [])].map((name) => `${name} *`).join('; ');
}
