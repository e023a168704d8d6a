import type { HostPorts } from './host.js';

const MAX_FAULTS = 20;

/** Which of an App's lists of domains feeds a directive of its CSP. */
function domainListOf(directive: string): string | undefined {
  if (directive === 'connect-src') return 'connectDomains';
  if (directive === 'frame-src') return 'frameDomains';
  return /^(script|style|img|media|font)-src/.test(directive) ? 'resourceDomains' : undefined;
}

/** Reports what would otherwise show only in the frame's console. Returns whether a script has failed. */
export function reportFaults(host: HostPorts): () => boolean {
  const reported = new Set<string>();
  let hasScriptFailed = false;

  function report(text: string): void {
    if (reported.size >= MAX_FAULTS || reported.has(text)) return;
    reported.add(text);
    host.report({ type: 'fault', text });
  }

  addEventListener(
    'error',
    ({ target, message }) => {
      const isScript = target instanceof HTMLScriptElement;
      if (!isScript && (target !== window || message?.startsWith('ResizeObserver'))) return;
      hasScriptFailed = true;
      if (!isScript) report(message);
      else report(`The script ${target.src || 'that the App imports'} did not load.`);
    },
    true,
  );
  addEventListener('unhandledrejection', ({ reason }) => {
    hasScriptFailed = true;
    report(`Unhandled rejection: ${reason}`);
  });
  addEventListener('securitypolicyviolation', ({ blockedURI, effectiveDirective, disposition }) => {
    const list = domainListOf(effectiveDirective);
    if (!list || disposition !== 'enforce' || !/^(http|ws)s?:/.test(blockedURI)) return;
    const { origin } = new URL(blockedURI);
    report(`${origin} was blocked. The App must list it in ${list}, and the page must allow it.`);
  });
  return () => hasScriptFailed;
}
