// Uses the packed package as its users do, outside the checkout. NAME picks checks.
export default (names) => ({
  files: ['test/heavy/examples/examples.test.js'],
  env: { CHECKS: names.join() },
});
