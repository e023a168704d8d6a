// A session's modes and models. Agents offer each as a config option, as a list of its own, or both.
import type { SessionConfigOption } from '@agentclientprotocol/sdk';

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
