export const $ = (selector) => document.querySelector(selector);

/** Strings become text nodes, so nothing from an agent or a file is read as HTML. */
export function element(tag, properties, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function showError(error) {
  if (error.name !== 'AbortError') $('#error').textContent = error.message;
}

/** An event listener whose failure is shown in the page. */
export const action = (act) => (event) => {
  event.preventDefault();
  $('#error').textContent = '';
  act(event).catch(showError);
};

export const button = (className, act, ...children) =>
  element('button', { type: 'button', className, onclick: action(act) }, ...children);
