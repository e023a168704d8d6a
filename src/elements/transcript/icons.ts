export const circle = 'M8 2a6 6 0 1 0 0 12A6 6 0 0 0 8 2z';

/** Paths on a 16 by 16 grid. */
export const icons = {
  app: 'M2.5 3h11v10h-11zM2.5 6h11',
  image: 'M2.5 3h11v10h-11zm0 8L6 7.5l5 5.5M10.5 6v.1',
  down: 'M8 3v10M4 9l4 4 4-4',
  stopped: `${circle}M3.8 12.2l8.4-8.4`,
  info: `${circle}M8 7.5V11M8 5v.1`,
  warning: 'M8 2.5 14 13H2zM8 6.5V9M8 11v.1',
};
