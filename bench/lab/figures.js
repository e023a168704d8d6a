export function quantile(values, share) {
  return values.toSorted((a, b) => a - b)[
    Math.min(values.length - 1, Math.floor(values.length * share))
  ];
}

export const median = (values) => quantile(values, 0.5);

export const ms = (value) =>
  `${value.toLocaleString('en', { maximumFractionDigits: value < 20 ? 1 : 0 })} ms`;

/** The median of each measurement over some rounds. They take turns, so that all meet the same load. */
export async function medians(rounds, ...measurements) {
  const figures = measurements.map(() => []);
  for (let round = 0; round < rounds; round++) {
    for (const [index, measure] of measurements.entries()) figures[index].push(await measure());
  }
  return figures.map(median);
}
