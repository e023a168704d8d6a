// Permission requests and elicitations as interrupts, and the answers to them.
import { createHash } from 'node:crypto';
import type { Interrupt, ResumeEntry } from '@ag-ui/core';
import { z } from 'zod';
import type { PermissionRequest } from '../../session/state.js';
import { given } from '../../session/timeline.js';
import type { Elicitation, Session } from '../../session/types.js';
import { badField, problem } from '../../gateway/http/problems.js';
import { isRecord, sameJson } from '../../transport/checks.js';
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
      responseSchema: {
        type: 'object',
        properties: { optionId, approved: { type: 'boolean' } },
        anyOf: [{ required: ['optionId'] }, { required: ['approved'] }],
      },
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
function refuse(session: Session, request: PermissionRequest): void {
  const no = request.options.find(({ kind }) => kind === 'reject_once');
  if (no) session.answer(request.id, no.optionId);
  else session.cancel();
}

/**
 * Checks an answer to a permission request, and returns a function that gives it. `approved` alone
 * chooses a "once" option, and `approved: false` never allows. `at` is the path to the answer.
 */
export function preparePermission(
  session: Session,
  request: PermissionRequest,
  { approved, optionId }: { approved?: unknown; optionId?: unknown },
  at = '',
): () => void {
  const { options } = request;
  if (approved != null && typeof approved !== 'boolean') {
    throw badField(`${at}approved`, 'it must be true or false');
  }
  const named = options.find((option) => option.optionId === optionId);
  if (!named && (optionId != null || approved == null)) {
    const ids = options.map((option) => option.optionId).join(', ');
    const remedy = `Send one of: ${ids}. Or send only "approved": true or false.`;
    throw badField(`${at}optionId`, 'it is not one of the options', remedy);
  }
  const wanted = approved ? 'allow' : 'reject';
  const option = named ?? options.find(({ kind }) => kind === `${wanted}_once`);
  if (option && (approved == null || option.kind.startsWith(wanted))) {
    return () => session.answer(request.id, option.optionId);
  }
  if (!approved) return () => refuse(session, request);
  throw badField(`${at}optionId`, 'with "approved": true, it must name an option that allows');
}

function prepare(session: Session | undefined, entry: ResumeEntry, field: string): () => void {
  const { interruptId: id, status, payload } = entry;
  const request = session?.getSnapshot().permissions.find((one) => one.id === id);
  if (session && request) {
    if (status === 'cancelled') return () => refuse(session, request);
    // To approve the original would run what the user has just changed.
    if (payload?.editedArgs != null && !sameJson(payload.editedArgs, request.input)) {
      const remedy = 'Deny the call, and tell the agent what to change.';
      throw badField(`${field}.payload.editedArgs`, 'ACP cannot change a call’s input', remedy);
    }
    return preparePermission(session, request, payload ?? {}, `${field}.payload.`);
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
    `${field}.interruptId: this interrupt is unknown, has expired or got another answer.`,
    'Resume it with the status "cancelled" to go on with the thread.',
  );
}

/** The same for the same answers, in whatever order their entries and keys come. */
export function resumeFingerprint(resume: readonly ResumeEntry[]): string {
  const sortKeys = (_: string, value: unknown): unknown =>
    isRecord(value)
      ? Object.fromEntries(Object.entries(value).sort(([a], [b]) => (a < b ? -1 : 1)))
      : value;
  const answers = resume.map(({ interruptId, status, payload }) =>
    JSON.stringify([interruptId, status, payload], sortKeys),
  );
  return createHash('sha256').update(answers.sort().join()).digest('hex');
}

/** Checks every entry, and returns a function that gives the answers. So a bad entry changes nothing. */
export function prepareAnswers(
  session: Session | undefined,
  resume: readonly ResumeEntry[],
): () => void {
  const answers = resume.map((entry, index) => prepare(session, entry, `resume[${index}]`));
  return () => answers.forEach((answer) => answer());
}
