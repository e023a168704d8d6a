// Permission requests and elicitations as interrupts, and the answers to them.
import type { Interrupt, ResumeEntry } from '@ag-ui/core';
import { z } from 'zod';
import type { PermissionRequest } from '../../session/state.js';
import { given } from '../../session/timeline.js';
import type { Elicitation, Session } from '../../session/types.js';
import { badField, problem } from '../../gateway/http/problems.js';
import { askedCallId } from '../translate/state.js';

const FormContent = z
  .record(z.string(), z.union([z.string(), z.number(), z.boolean(), z.array(z.string())]))
  .optional();

const elicitationsOf = (session: Session): readonly Elicitation[] =>
  session.client.getSnapshot().elicitations;

export const isAsking = (session: Session): boolean =>
  session.getSnapshot().permissions.length + elicitationsOf(session).length > 0;

export function interruptsOf(session: Session, expiresAt: string): Interrupt[] {
  const state = session.getSnapshot();
  const approvals = state.permissions.map((request) => {
    const { id, title, options, kind, input, content, paths } = request;
    const optionId = { type: 'string', enum: options.map((option) => option.optionId) };
    return {
      id,
      reason: 'tool_call',
      message: title,
      toolCallId: askedCallId(request, state),
      responseSchema: { type: 'object', properties: { optionId }, required: ['optionId'] },
      metadata: given({ options, kind, input, content, paths }),
    };
  });
  const questions = elicitationsOf(session).map((question) => ({
    id: question.id,
    reason: 'input_required',
    message: question.message,
    ...(question.mode === 'form'
      ? { responseSchema: question.schema }
      : { metadata: { url: question.url } }),
  }));
  return [...approvals, ...questions].map((interrupt) => ({ ...interrupt, expiresAt }));
}

/** Says no this once. Where the agent offers no way to, the turn is cancelled. */
export function refuse(session: Session, request: PermissionRequest): void {
  const no = request.options.find(({ kind }) => kind === 'reject_once');
  if (no) session.answer(request.id, no.optionId);
  else session.cancel();
}

export function checkOption(request: PermissionRequest, optionId: unknown, field: string): string {
  const ids = request.options.map((option) => option.optionId);
  if (typeof optionId === 'string' && ids.includes(optionId)) return optionId;
  throw badField(field, 'it is not one of the options', `Send one of: ${ids.join(', ')}.`);
}

function prepare(session: Session | undefined, entry: ResumeEntry, field: string): () => void {
  const { interruptId: id, status, payload } = entry;
  const request = session?.getSnapshot().permissions.find((one) => one.id === id);
  if (session && request) {
    if (status === 'cancelled') return () => refuse(session, request);
    const optionId = checkOption(request, payload?.optionId, `${field}.payload.optionId`);
    return () => session.answer(id, optionId);
  }
  if (session && elicitationsOf(session).some((one) => one.id === id)) {
    const { client } = session;
    if (status === 'cancelled') return () => client.answerElicitation(id, { action: 'cancel' });
    const { success, data: content } = FormContent.safeParse(payload);
    if (!success) throw badField(`${field}.payload`, 'it is not an object of form values');
    return () => client.answerElicitation(id, { action: 'accept', content });
  }
  if (status === 'cancelled') return () => undefined;
  throw problem(
    'interrupt-not-open',
    `${field}.interruptId: this interrupt is unknown, was answered or has expired.`,
    'Resume it with the status "cancelled" to go on with the thread.',
  );
}

/** Checks every entry, and returns a function that gives the answers. So a bad entry changes nothing. */
export function prepareAnswers(
  session: Session | undefined,
  resume: readonly ResumeEntry[],
): () => void {
  const answers = resume.map((entry, index) => prepare(session, entry, `resume[${index}]`));
  return () => answers.forEach((answer) => answer());
}
