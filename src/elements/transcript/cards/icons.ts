import { circle, icons as common } from '../icons.js';

const page = 'M9 2H4.5a1 1 0 0 0-1 1v10a1 1 0 0 0 1 1h7a1 1 0 0 0 1-1V5.5L9 2v3.5h3.5';

/** The first ten are named as ACP's kinds of tool. */
export const icons = {
  read: `${page}M6 8.5h4M6 11h3`,
  edit: 'm9.5 4 2.5 2.5M2.5 13.5l.7-3.2L11 2.5 13.5 5l-7.8 7.8z',
  delete: 'M2.5 4.5h11M6 4.5v-2h4v2M4 4.5l.6 9h6.8l.6-9',
  move: 'M2.5 8h8M8 5l3 3-3 3M13.5 3.5v9',
  search: 'M7 2.5a4.5 4.5 0 1 0 0 9 4.5 4.5 0 0 0 0-9zm3.3 7.8 3.2 3.2',
  execute: 'm3 4.5 3.5 3.5L3 11.5M8.5 12H13',
  think: 'M6.5 14h3M6 11.5c0-2-2-2.5-2-5.5a4 4 0 0 1 8 0c0 3-2 3.5-2 5.5z',
  fetch: `${circle}M2 8h12M8 2c-3 3-3 9 0 12 3-3 3-9 0-12`,
  switch_mode: 'M2.5 5.5h11l-3-3M13.5 10.5h-11l3 3',
  other: 'm8 2 5.5 3v6L8 14l-5.5-3V5zM2.5 5 8 8l5.5-3M8 8v6',
  file: page,
  subagent: 'M4 2v7a2.5 2.5 0 0 0 2.5 2.5H13M10.5 9l2.5 2.5-2.5 2.5',
  check: 'm3.5 8.5 3 3 6-7',
  cross: 'm4.5 4.5 7 7m0-7-7 7',
  spinner: 'M8 2.5A5.5 5.5 0 1 1 2.5 8',
  clock: `${circle}M8 5v3l2 1.5`,
  ...common,
};
