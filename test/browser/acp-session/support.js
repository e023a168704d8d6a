import { expect } from '@open-wc/testing';
import axe from 'axe-core';
import '../../../src/entries/index.ts';
import { createClient } from '../../../src/entries/session.ts';
import { createMockAgent } from '../../../src/entries/testing.ts';
import { until } from '../../support/until.js';

const cleanups = [];

afterEach(() => {
  for (const cleanup of cleanups.splice(0).reverse()) cleanup();
  sessionStorage.clear();
  localStorage.clear();
});

export const afterTest = (cleanup) => cleanups.push(cleanup);

/** Adds an element to the page for the length of the test. */
export function add(tag, properties = {}, parent = document.body) {
  const element = parent.appendChild(Object.assign(document.createElement(tag), properties));
  afterTest(() => element.remove());
  return element;
}

export function mockClient(agent) {
  const client = createClient({ agent: createMockAgent(agent) });
  afterTest(() => client.close());
  return client;
}

/** A connected `<acp-session>` on a mock agent. */
export async function chat(agent, properties = {}) {
  const element = add('acp-session', { client: mockClient(agent), ...properties });
  await element.connect();
  await element.updateComplete;
  return element;
}

export const parts = (element, name) => [
  ...element.shadowRoot.querySelectorAll(`[part~='${name}']`),
];
export const part = (element, name) => until(() => parts(element, name)[0], `the part ${name}`);
export const gone = (element, name) => until(() => parts(element, name).length === 0, `no ${name}`);
export const words = (node) => node.textContent.replace(/\s+/g, ' ').trim();

export function shows(element, text, name = 'transcript') {
  const found = () => parts(element, name).find((node) => words(node).includes(text));
  return until(found, `“${text}” in ${name}`);
}

export function named(root, name) {
  const controls = [...root.querySelectorAll('button, a')];
  return controls.find((node) => (node.getAttribute('aria-label') ?? words(node)) === name);
}

export async function type(element, text) {
  const input = await part(element, 'input');
  input.focus();
  input.value = text;
  input.dispatchEvent(new InputEvent('input', { bubbles: true, composed: true }));
  await element.updateComplete;
  return input;
}

export function press(target, key, init) {
  const options = { key, bubbles: true, composed: true, cancelable: true, ...init };
  return target.dispatchEvent(new KeyboardEvent('keydown', options));
}

export const send = async (element, text) => press(await type(element, text), 'Enter');

export function pick(picker, value) {
  const select = picker.querySelector('select');
  select.value = value;
  select.dispatchEvent(new Event('change', { bubbles: true }));
}

/** The details of the events of this name, as they come. */
export function heard(element, name) {
  const details = [];
  element.addEventListener(name, ({ detail }) => details.push(detail));
  return details;
}

/** A script that holds its turn until `release` is called or the turn is stopped. */
export function held() {
  let release;
  const released = new Promise((resolve) => (release = resolve));
  const prompts = [];
  const onPrompt = async (turn) => {
    prompts.push(turn.text);
    await Promise.race([released, new Promise((stop) => (turn.signal.onabort = stop))]);
  };
  return { onPrompt, prompts, release };
}

/** Runs axe on the element as it is now, in both themes. */
export async function accessible(element) {
  for (const theme of ['light', 'dark']) {
    element.theme = theme;
    await element.updateComplete;
    const options = { iframes: false, resultTypes: ['violations'] };
    const { violations } = await axe.run(element, options);
    const found = violations.flatMap(({ id, nodes }) => nodes.map(({ html }) => `${id}: ${html}`));
    expect(found, `${theme}: ${found.join('\n')}`).to.be.empty;
  }
}
