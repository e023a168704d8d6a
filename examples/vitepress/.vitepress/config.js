const isCustomElement = (tag) => /^(acp|mcp-app)-/.test(tag);

export default {
  title: 'Dice docs',
  description: 'A docs site with live MCP Apps and no server.',
  outDir: 'dist',
  head: [['link', { rel: 'icon', href: 'data:,' }]],
  vue: { template: { compilerOptions: { isCustomElement } } },
  themeConfig: {
    sidebar: [
      { text: 'Watch a recording', link: '/' },
      { text: 'Try it yourself', link: '/playground' },
    ],
  },
};
