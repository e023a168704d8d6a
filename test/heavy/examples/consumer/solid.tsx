/** @jsxImportSource solid-js */
export const good = (
  <acp-session class="chat" prop:tools={[]} on:acp-error={({ detail }) => detail.remedy} />
);

// @ts-expect-error It is not one of the values.
export const bad = <acp-session persist="always" />;
