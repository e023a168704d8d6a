/* eslint-disable no-control-regex -- control characters are the subject */
import { tag, type Child } from './nodes.js';

/** All but tab and line ends, and the overrides that reorder the text around them. */
const CONTROLS = /[\0-\x08\x0b\x0c\x0e-\x1f\x7f-\x9f\u202d\u202e]|\r(?!\n)/g;
/** Those, and what looks like a space or like nothing. */
const INVISIBLE = /([^\P{Cc}\t]|[\p{Cf}\p{Zl}\p{Zp}]|[^\P{Zs} ])/u;

function nameOf(character: string): string {
  const code = character.codePointAt(0)!;
  if (code < 0x20) return String.fromCharCode(0x2400 + code);
  return code === 0x7f ? '␡' : `‹U+${code.toString(16).toUpperCase().padStart(4, '0')}›`;
}

/** Replaces each control character with its picture or its number. */
export const showControls = (text: string): string => text.replace(CONTROLS, nameOf);

/** Labels each character that cannot be seen. The label is generated content, so a copy has the original. */
export function markInvisible(text: string): Child[] {
  return text
    .split(INVISIBLE)
    .map((part, index) =>
      index % 2 ? tag('span', { class: 't-invisible', 'data-name': nameOf(part) }, [part]) : part,
    )
    .filter(Boolean);
}
