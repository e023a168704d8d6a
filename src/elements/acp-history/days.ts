export interface Day<Item> {
  /** 0 for today and 1 for yesterday, in the local time zone. Undefined for items with no date. */
  readonly daysAgo?: number;
  readonly date?: Date;
  readonly items: Item[];
}

const DAY_MS = 24 * 60 * 60 * 1000;

/** Counts calendar days, which daylight saving makes unequal in length. */
const dayNumber = (date: Date): number =>
  Date.UTC(date.getFullYear(), date.getMonth(), date.getDate()) / DAY_MS;

/** Groups items by day, the latest day first. Within a day they keep their order. */
export function byDay<Item extends { updatedAt?: string }>(
  items: readonly Item[],
  now = new Date(),
): Day<Item>[] {
  const days = new Map<number | undefined, Day<Item>>();
  for (const item of items) {
    const date = new Date(item.updatedAt ?? NaN);
    // The gateway's clock may be ahead of this one.
    const age = Math.max(0, dayNumber(now) - dayNumber(date));
    const day = Number.isNaN(age) ? {} : { daysAgo: age, date };
    if (!days.has(day.daysAgo)) days.set(day.daysAgo, { ...day, items: [] });
    days.get(day.daysAgo)!.items.push(item);
  }
  return [...days.values()].sort((a, b) => (a.daysAgo ?? Infinity) - (b.daysAgo ?? Infinity));
}
