import { choicesOf, type Category } from '../../session/choices.js';
import type { Session } from '../../session/types.js';
import { ProblemError, toProblem } from '../../transport/problem.js';
import { badField } from '../../gateway/http/problems.js';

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
