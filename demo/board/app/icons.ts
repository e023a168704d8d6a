import { html, type TemplateResult } from 'lit';

const PATHS = {
  source: 'M3 5h18v14H3zM3 9.5h18M6.5 7.3h.01',
  service: 'M12 3l8 4.5v9L12 21l-8-4.5v-9zM4 7.5l8 4.5 8-4.5M12 12v9',
  queue: 'M4 6v12M9 6v12M14 6v12M18 9l3 3-3 3',
  store: 'M5 6c0-4 14-4 14 0s-14 4-14 0v12c0 4 14 4 14 0V6M5 12c0 4 14 4 14 0',
  add: 'M12 5v14M5 12h14',
  tidy: 'M3 9.5h6v5H3zM15 4h6v5h-6zM15 15h6v5h-6zM9 12h3M15 6.5h-3v11h3',
  undo: 'M8 5L4 9l4 4M4 9h11a5 5 0 010 10h-4',
  rename: 'M4 20l1-4L16 5l3 3L8 19zM14 7l3 3',
  connect: 'M3 12a2.5 2.5 0 105 0 2.5 2.5 0 10-5 0M8 12h13M17 8l4 4-4 4',
  remove: 'M4 7h16M9 7V4h6v3M6 7l1 13h10l1-13',
  build: 'M5 12h14M13 6l6 6-6 6',
};

export type IconName = keyof typeof PATHS;

export const icon = (name: IconName): TemplateResult =>
  html`<svg class="icon" viewBox="0 0 24 24" aria-hidden="true"><path d=${PATHS[name]} /></svg>`;
