// A session's modes and models. Agents offer models as a config option, and modes either way.
import type { Session } from '../../session/types.js';
import { ProblemError, toProblem } from '../../transport/problem.js';
import { badField } from '../../gateway/http/problems.js';

export type Category = 'mode' | 'model';

interface Choices {
  readonly available: readonly { id: string; name: string }[];
  readonly current?: string;
  choose(id: string): Promise<void> | undefined;
}

export function choicesOf(session: Session, category: Category): Choices {
  const { modes, modeId, configOptions } = session.getSnapshot();
  if (category === 'mode' && modes.length > 0) {
    const available = modes.map(({ id, name }) => ({ id, name }));
    return { available, current: modeId, choose: (id) => session.setMode(id) };
  }
  const option = configOptions.find((one) => (one.category ?? one.id) === category);
  if (option?.type !== 'select') return { available: [], choose: () => undefined };
  return {
    available: option.options
      .flatMap((item) => ('group' in item ? item.options : [item]))
      .map(({ value, name }) => ({ id: value, name })),
    current: option.currentValue,
    choose: (id) => session.setConfigOption(option.id, id),
  };
}

export async function choose(
  session: Session,
  category: Category,
  field: string,
  id: string,
): Promise<void> {
  const choices = choicesOf(session, category);
  const ids = choices.available.map((choice) => choice.id);
  if (ids.includes(id)) {
    return choices.choose(id)?.catch((error: unknown) => {
      throw new ProblemError(toProblem(error, 'agent-failed', `Choose another ${category}.`));
    });
  }
  const remedy = ids.length > 0 ? `Choose one of: ${ids.join(', ')}.` : 'It offers none.';
  throw badField(field, `the agent has no ${category} ${JSON.stringify(id)}`, remedy);
}
