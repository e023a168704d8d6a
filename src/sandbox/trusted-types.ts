type Rules = Record<string, (text: string) => string>;
interface Policy {
  createHTML(text: string): string;
}

/** A Trusted Types policy that changes nothing. Throws where the page's CSP forbids its name. */
export function passThroughPolicy(name: string): Policy {
  const same = (text: string): string => text;
  const rules = { createHTML: same, createScript: same, createScriptURL: same };
  const { trustedTypes } = globalThis as {
    trustedTypes?: { createPolicy(name: string, rules: Rules): Policy };
  };
  return trustedTypes?.createPolicy(name, rules) ?? rules;
}

let policy: Policy | undefined;

/** For sandboxed frames only: their content cannot reach the document that sets it. */
export function setSrcdoc(frame: HTMLIFrameElement, html: string): void {
  policy ??= passThroughPolicy('acp-elements-sandbox');
  frame.srcdoc = policy.createHTML(html);
}
