// The props of a wrapper, worked out from its element's class.
import type { LitElement } from 'lit';
import type { HTMLAttributes } from 'react';

type Same<A, B> =
  (<T>() => T extends A ? 1 : 2) extends <T>() => T extends B ? 1 : 2 ? true : false;

/** The element's own properties, without methods and those that are read-only. */
type Settable<Element> = {
  [Key in Exclude<keyof Element, keyof LitElement>]: Element[Key] extends CallableFunction
    ? never
    : Same<Pick<Element, Key>, Readonly<Pick<Element, Key>>> extends true
      ? never
      : Key;
}[Exclude<keyof Element, keyof LitElement>];

type PascalCase<Name extends string> = Name extends `${infer Head}-${infer Rest}`
  ? `${Capitalize<Head>}${PascalCase<Rest>}`
  : Capitalize<Name>;

type Handlers<Prefix extends string> = {
  [Name in keyof HTMLElementEventMap & `${Prefix}-${string}` as `on${PascalCase<Name>}`]?: (
    event: HTMLElementEventMap[Name],
  ) => void;
};

/** React's usual props, the element's properties, and a handler for each event with one of the prefixes. */
export type ElementProps<Element, Prefix extends string = never> = {
  [Key in Settable<Element>]?: Element[Key] | undefined;
} & Handlers<Prefix> &
  Omit<HTMLAttributes<Element>, Settable<Element>>;

type Values = Record<string, unknown>;

/** Sorts props into what React renders, the element's properties, and listeners by event name. */
export function splitProps(
  props: object,
  prototype: object,
): { rendered: Values; properties: Values; listeners: Values } {
  const rendered: Values = {};
  const properties: Values = {};
  const listeners: Values = {};
  for (const [name, value] of Object.entries(props)) {
    if (/^on(Acp|McpApp)[A-Z]/.test(name)) {
      listeners[
        name
          .slice(2)
          .replace(/\B[A-Z]/g, '-$&')
          .toLowerCase()
      ] = value;
    } else if (Object.hasOwn(prototype, name)) {
      properties[name] = value;
    } else {
      // React 18 gives a custom element's props to it as attributes, under their own names.
      rendered[name === 'className' ? 'class' : name] = value;
    }
  }
  return { rendered, properties, listeners };
}
