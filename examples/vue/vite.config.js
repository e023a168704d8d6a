import vue from '@vitejs/plugin-vue';

const isCustomElement = (tag) => /^(acp|mcp-app)-/.test(tag);

export default {
  base: './',
  plugins: [vue({ template: { compilerOptions: { isCustomElement } } })],
};
