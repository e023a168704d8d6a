// A classic script, so that the theme is set before the first paint.
try {
  const theme = localStorage.getItem('acp-elements-demo:theme');
  if (theme) document.documentElement.dataset.theme = theme;
} catch {
  // Where storage is refused, the page follows the system.
}
