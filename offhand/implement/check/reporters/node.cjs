// A reporter for `node --test`. Node's own JUnit reporter is newer, and a second run would overwrite its file.
const { appendFileSync } = require("fs");
const { basename, join } = require("path");
const { inspect } = require("util");

module.exports = async function* (events) {
  for await (const { type, data } of events) {
    if (type !== "test:pass" && type !== "test:fail") continue;
    const error = data.details.error;
    const isGroup = data.details.type === "suite" || error?.failureType === "subtestsFailed";
    const isFileWithoutTests = !error && data.file && basename(data.name) === basename(data.file);
    if (isGroup || isFileWithoutTests) continue;
    let outcome = error ? "failed" : "passed";
    if (data.skip || data.todo) outcome = "skipped";
    const detail = error ? inspect(error.cause ?? error) : String(data.skip ?? "");
    appendFileSync(join(__dirname, "node.jsonl"), JSON.stringify({ name: data.name, outcome, detail }) + "\n");
  }
};
