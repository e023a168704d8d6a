import { Lazy } from './shared/lazy.js';
import type { RenderContext } from './shared/view.js';

export const connectedCode = new Lazy(() => import('./connected.js'));

/** The templates of a connected element, once its conversation has a client. */
export const connected = (view: RenderContext): typeof connectedCode.module =>
  view.state.client ? view.need(connectedCode) : undefined;
