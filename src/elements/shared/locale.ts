/** The language of the page around an element, if it names a well-formed one. */
export function localeOf(element: Element): string | undefined {
  const lang = (element.closest('[lang]') ?? document.documentElement).getAttribute('lang');
  try {
    return Intl.getCanonicalLocales(lang ?? [])[0];
  } catch {
    return undefined;
  }
}
