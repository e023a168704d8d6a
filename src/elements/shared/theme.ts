import { css, type CSSResult } from 'lit';

/**
 * Pages set the `--acp-*` properties; our styles read only the `--_*` ones derived here.
 * Each element sets its own `color-scheme`, which decides every `light-dark()`.
 */
export const theme: CSSResult = css`
  :host {
    --_bg: var(--acp-background, light-dark(#ffffff, #17181c));
    --_text: var(--acp-text, light-dark(#1c1d22, #e9eaee));
    --_accent: var(--acp-accent, light-dark(#4f46e5, #9b9bff));
    --_on-accent: var(--acp-on-accent, light-dark(#ffffff, #14142b));
    --_font: var(--acp-font, Inter, system-ui, sans-serif);
    --_mono: var(--acp-font-mono, ui-monospace, 'JetBrains Mono', Menlo, Consolas, monospace);
    --_size: var(--acp-font-size, 14px);
    --_radius: var(--acp-radius, 10px);
    --_width: var(--acp-content-width, 800px);

    --_muted: color-mix(in srgb, var(--_text) 68%, var(--_bg));
    --_border: color-mix(in srgb, var(--_text) 13%, var(--_bg));
    --_surface: color-mix(in srgb, var(--_text) 4%, var(--_bg));
    --_hover: color-mix(in srgb, var(--_text) 8%, var(--_bg));
    --_danger: light-dark(#b42318, #ff9b93);
    --_success: light-dark(#067043, #6fdca4);
    --_warning: light-dark(#8a5300, #f5c36b);
  }
`;
