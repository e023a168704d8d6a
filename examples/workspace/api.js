const settings = new URLSearchParams(location.hash.slice(1));
const gateway = settings.get('gateway') ?? 'http://localhost:8787';

async function send(method, path, { body, signal } = {}) {
  const response = await fetch(gateway + path, {
    method,
    signal,
    headers: {
      Authorization: `Bearer ${settings.get('token')}`,
      'Content-Type': 'application/json',
    },
    body: JSON.stringify(body),
  });
  if (!response.ok) throw new Error((await response.json()).detail);
  return response;
}

export const get = async (path, query) =>
  (await send('GET', `${path}?${new URLSearchParams(query)}`)).json();

export const post = async (path, body) => (await send('POST', path, { body })).json();

/** Yields a run's events from its start. `EventSource` cannot send the token, so this uses `fetch`. */
export async function* eventsOf(taskId, runId, signal) {
  const path = `/v2/tasks/${encodeURIComponent(taskId)}/events?runId=${runId}`;
  const { body } = await send('GET', path, { signal });
  const reader = body.pipeThrough(new TextDecoderStream()).getReader();
  let rest = '';
  for (let next = await reader.read(); !next.done; next = await reader.read()) {
    const lines = (rest + next.value).split('\n');
    rest = lines.pop();
    for (const line of lines) if (line.startsWith('data: ')) yield JSON.parse(line.slice(6));
  }
}
