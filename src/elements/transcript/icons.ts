export const circle = 'M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2z';

/** Paths on a 16 by 16 grid. */
export const icons = {
  app: 'M2.5 3h11v10h-11zM2.5 6h11',
  image: 'M2.5 3h11v10h-11zm0 8L6 7.5l5 5.5M10.5 6v.1',
  pencil: 'm10.8 2.7 2.5 2.5L5.5 13H3v-2.5zM9.2 4.3l2.5 2.5',
  again: 'M13 8a5 5 0 1 1-1.6-3.7L13 5.8M13 2.5v3.3H9.7',
  down: 'M8 3v10M4 9l4 4 4-4',
  stopped: `${circle}M3.8 12.2l8.4-8.4`,
  info: `${circle}M8 7.5V11M8 5v.1`,
  warning: 'M8 2.5 14 13H2zM8 6.5V9M8 11v.1',
};
