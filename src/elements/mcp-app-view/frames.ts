// Starting a sandboxed frame, and often a process for it, is a third of the time that an App takes
// to show. So a conversation starts one while the model thinks, and the next App moves it in.
import { SandboxFrame, type FrameOptions } from '../../sandbox/frame.js';
import { DEFAULT_PERMISSIONS } from '../../sandbox/grant.js';
import { sameJson } from '../../transport/checks.js';
import { ProblemError } from '../../transport/problem.js';
import * as problems from './problems.js';
import type { ViewSettings } from './settings.js';

type FrameSettings = Pick<ViewSettings, 'sandboxUrl' | 'appSandbox'>;

/** A quick turn is over before its App's view has been drawn. */
const LINGER_MS = 1000;

const spares = new Set<SandboxFrame>();

function optionsOf({ sandboxUrl, appSandbox }: FrameSettings): FrameOptions {
  const url = sandboxUrl || undefined;
  const { dedicatedOrigin, dialogs, permissions = DEFAULT_PERMISSIONS } = appSandbox ?? {};
  const address = URL.canParse(url ?? '', document.baseURI) && new URL(url ?? '', document.baseURI);
  if (url && !(address && /^https?:$/.test(address.protocol))) {
    throw new ProblemError(problems.silent(url));
  }
  if (dedicatedOrigin && (!url || (address as URL).origin === location.origin)) {
    throw new ProblemError(problems.SHARED_ORIGIN);
  }
  return { url, dedicatedOrigin, dialogs, permissions: [...permissions] };
}

/** Keeps an empty, hidden frame running in `parent` until an App takes it or `signal` has aborted. */
export function keepSpareFrame(
  parent: Element,
  settings: FrameSettings,
  signal: AbortSignal,
): void {
  // Any other way to move a frame reloads it.
  if (signal.aborted || !parent.moveBefore) return;
  const frame = new SandboxFrame(optionsOf(settings));
  const holder = Object.assign(document.createElement('div'), { hidden: true });
  holder.attachShadow({ mode: 'closed' }).append(frame.element);
  parent.append(holder);
  spares.add(frame);
  const end = (): void => {
    if (spares.delete(frame)) frame.close();
    holder.remove();
  };
  signal.addEventListener('abort', () => setTimeout(end, LINGER_MS));
}

/** A frame that has never held an App. Throws a `ProblemError` for a sandbox setting that is unsafe. */
export function takeFrame(settings: FrameSettings): SandboxFrame {
  const options = optionsOf(settings);
  const spare = [...spares].find((frame) => frame.isFresh && sameJson(frame.options, options));
  return spare && spares.delete(spare) ? spare : new SandboxFrame(options);
}
