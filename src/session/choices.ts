// A session's modes and models. Agents offer each as a config option, as a list of its own, or both.
import type { SessionConfigOption } from '@agentclientprotocol/sdk';
import type { Session } from './types.js';

export type Category = 'mode' | 'model';

/** The select option of a category, with the values of its groups in one list. */
export function optionOf(
  options: readonly SessionConfigOption[] | null | undefined,
  category: Category,
): { id: string; current: string; available: { id: string; name: string }[] } | undefined {
  const option = options?.find((one) => (one.category ?? one.id) === category);
  if (option?.type !== 'select') return undefined;
  const available = option.options
    .flatMap((item) => ('group' in item ? item.options : [item]))
    .map(({ value, name }) => ({ id: value, name }));
  return { id: option.id, current: option.currentValue, available };
}

interface Choices {
  readonly available: readonly { id: string; name: string }[];
  readonly current?: string;
  choose(id: string): Promise<void> | undefined;
}

export function choicesOf(session: Session, category: Category): Choices {
  const { modes, modeId, configOptions } = session.getSnapshot();
  const option = optionOf(configOptions, category);
  if (category === 'model' || modes.length === 0) {
    const choose = (id: string): Promise<void> | undefined =>
      option && session.setConfigOption(option.id, id);
    return { available: [], ...option, choose };
  }
  return {
    available: modes.map(({ id, name }) => ({ id, name })),
    current: modeId,
    async choose(id) {
      await session.setMode(id);
      // An agent that lists its modes both ways need not say that the option has changed.
      const now = optionOf(session.getSnapshot().configOptions, 'mode');
      const stale = now?.current !== id && now?.available.some((one) => one.id === id);
      if (now && stale) await session.setConfigOption(now.id, id);
    },
  };
}
