export function icon(name) {
  const svg = document.querySelector('#icons').content.getElementById(name).cloneNode(true);
  svg.removeAttribute('id');
  return svg;
}
