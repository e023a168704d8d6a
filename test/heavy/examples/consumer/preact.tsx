/** @jsxImportSource preact */
export const good = (
  <acp-session class="chat" tools={[]} onacp-error={({ detail }) => detail.remedy} />
);

// @ts-expect-error It is not one of the values.
export const bad = <acp-session persist="always" />;
