/** Runs `call`, and resolves with its result and the time at which an App then showed its own. */
export async function appShown(page, call) {
  const [message, result] = await Promise.all([
    page.waitForEvent('console', (logged) => logged.text().startsWith('shown ')),
    call(),
  ]);
  return { shownAt: Number(message.text().split(' ')[1]), result };
}
