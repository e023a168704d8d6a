import type { McpUiHostContext, McpUiStyles } from '@modelcontextprotocol/ext-apps/app-bridge';

const tint = (token: string, percent: number): string =>
  `color-mix(in srgb, var(${token}) ${percent}%, var(--_bg))`;

const TONES = {
  info: '--_accent',
  danger: '--_danger',
  success: '--_success',
  warning: '--_warning',
};

/** Each of the specification's colours, in terms of the theme. */
const COLORS: Record<string, string> = {
  'background-primary': 'var(--_bg)',
  'background-secondary': 'var(--_surface)',
  'background-tertiary': 'var(--_hover)',
  'background-inverse': 'var(--_text)',
  'background-ghost': 'transparent',
  'background-disabled': 'var(--_surface)',
  'text-primary': 'var(--_text)',
  'text-secondary': 'var(--_muted)',
  'text-tertiary': tint('--_text', 60),
  'text-inverse': 'var(--_bg)',
  'text-ghost': 'var(--_muted)',
  'text-disabled': tint('--_text', 40),
  'border-primary': tint('--_text', 20),
  'border-secondary': 'var(--_border)',
  'border-tertiary': 'var(--_hover)',
  'border-inverse': 'var(--_text)',
  'border-ghost': 'transparent',
  'border-disabled': 'var(--_hover)',
  'ring-primary': 'var(--_accent)',
  'ring-secondary': 'var(--_muted)',
  'ring-inverse': 'var(--_bg)',
  ...Object.fromEntries(
    Object.entries(TONES).flatMap(([tone, token]) => [
      [`background-${tone}`, tint(token, 12)],
      [`text-${tone}`, `var(${token})`],
      [`border-${tone}`, tint(token, 50)],
      [`ring-${tone}`, `var(${token})`],
    ]),
  ),
};

/** As multiples of the theme's font size and radius. */
const FONT_SIZES = {
  text: { xs: 0.8, sm: 0.9, md: 1, lg: 1.15 },
  heading: { xs: 0.9, sm: 1, md: 1.15, lg: 1.3, xl: 1.5, '2xl': 1.75, '3xl': 2.15 },
};
const RADII = { xs: 0.2, sm: 0.4, md: 0.6, lg: 1, xl: 1.2 };

const FIXED = {
  '--font-weight-normal': '400',
  '--font-weight-medium': '500',
  '--font-weight-semibold': '600',
  '--font-weight-bold': '700',
  '--border-radius-full': '9999px',
  '--border-width-regular': '1px',
  '--shadow-hairline': '0 0 0 1px rgb(0 0 0 / 6%)',
  '--shadow-sm': '0 1px 3px rgb(0 0 0 / 10%)',
  '--shadow-md': '0 4px 12px rgb(0 0 0 / 12%)',
  '--shadow-lg': '0 12px 32px rgb(0 0 0 / 16%)',
};

/** Mixed colours compute to `color(srgb …)`, which chart libraries cannot parse. */
function toRgb(color: string): string {
  const [, channels, alpha = '1'] = /^color\(srgb ([^/)]+)(?:\/ ([^)]+))?\)$/.exec(color) ?? [];
  const bytes = channels
    ?.trim()
    .split(' ')
    .map((channel) => Math.round(Number(channel) * 255));
  return bytes ? `rgba(${bytes.join(', ')}, ${alpha})` : color;
}

/** The theme as plain values, read from `probe`, a hidden element with the theme's font and radius. */
export function styleVariables(probe: HTMLElement): McpUiStyles {
  const samples = Object.values(COLORS).map((color) => {
    const sample = document.createElement('i');
    sample.style.color = color;
    return sample;
  });
  probe.append(...samples);
  const style = getComputedStyle(probe);
  const variables: Record<string, string> = {
    ...FIXED,
    '--font-sans': style.fontFamily,
    '--font-mono': style.getPropertyValue('--_mono').trim(),
  };
  Object.keys(COLORS).forEach((name, index) => {
    variables[`--color-${name}`] = toRgb(getComputedStyle(samples[index]!).color);
  });
  const scaled = (length: string, factor: number): string =>
    `${Math.round(parseFloat(length) * factor)}px`;
  for (const [role, sizes] of Object.entries(FONT_SIZES)) {
    for (const [name, factor] of Object.entries(sizes)) {
      variables[`--font-${role}-${name}-size`] = scaled(style.fontSize, factor);
      variables[`--font-${role}-${name}-line-height`] = role === 'text' ? '1.5' : '1.25';
    }
  }
  for (const [name, factor] of Object.entries(RADII)) {
    variables[`--border-radius-${name}`] = scaled(style.borderTopLeftRadius, factor);
  }
  probe.replaceChildren();
  return variables as McpUiStyles;
}

const timeZone = (): string => Intl.DateTimeFormat().resolvedOptions().timeZone;

/** What an App is told about the user's device. */
export function environment(): McpUiHostContext {
  return {
    locale: navigator.language,
    timeZone: timeZone(),
    userAgent: 'acp-elements',
    platform: 'web',
    deviceCapabilities: {
      touch: navigator.maxTouchPoints > 0,
      hover: matchMedia('(hover: hover)').matches,
    },
  };
}

// The first `Intl.DateTimeFormat` loads ICU data, which is slow. This does it before an App needs it.
setTimeout(timeZone);
