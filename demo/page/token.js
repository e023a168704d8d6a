const TOKEN_KEY = 'acp-elements-demo:token';

/** Takes the token out of the address bar, and keeps it for a reload. */
export function takeToken() {
  const linked = new URLSearchParams(location.hash.slice(1)).get('token');
  try {
    if (linked) sessionStorage.setItem(TOKEN_KEY, linked);
    history.replaceState(null, '', location.pathname);
    return sessionStorage.getItem(TOKEN_KEY);
  } catch {
    // Where storage is refused, the token stays in the address.
    return linked;
  }
}
