// Loaded by each Node that a check starts. It asks jest and vitest for a report, however deep in a script they run.
const { basename, join } = require("path");

const runner = basename(process.argv[1] || "").replace(/\.[cm]?js$/, "");
const report = join(__dirname, `${process.pid}.jest.json`);
const options = {
  jest: ["--json", `--outputFile=${report}`],
  vitest: ["--reporter=default", "--reporter=json", `--outputFile.json=${report}`],
}[runner];
const given = process.argv.slice(2);
const otherPurpose = given.some((word) => /^(--json|--reporter=json|--outputFile.*|--listTests|--|bench|list)$/.test(word));

// A project's tests may run tests of their own, which they mean to fail.
if (options && !otherPurpose && !process.env.OFFHAND_IN_RUNNER) {
  process.env.OFFHAND_IN_RUNNER = "1";
  process.argv.push(...options, ...JSON.parse(process.env.OFFHAND_TEST_FILES || "[]"));
}
