import { icon } from './icons.js';

const text = (name, textContent) => Object.assign(document.createElement(name), { textContent });

/** A `renderers.tool`. Any other tool, and a forecast that failed, keep the default card. */
export function weatherCard({ name, status, input, output }, previous) {
  if (name !== 'get_forecast' || status === 'failed' || status === 'cancelled') return undefined;
  const card =
    previous ?? document.querySelector('#weather').content.firstElementChild.cloneNode(true);
  card.ariaBusy = status !== 'completed';
  card.querySelector('h3').textContent = input?.city ?? '';
  card.querySelector('ol').replaceChildren(
    ...(output?.days ?? []).map(({ day, sky, celsius }) => {
      const item = document.createElement('li');
      item.append(text('span', day), icon(sky), text('b', `${celsius}°`));
      return item;
    }),
  );
  return card;
}
