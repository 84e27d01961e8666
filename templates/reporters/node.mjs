// Reports each test of `node --test`. Node's own JUnit report does not say which file a test is in.
import { readFileSync } from "node:fs";
import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import record from "./record.cjs";

export default async function* (events) {
  const titles = [];
  for await (const { type, data } of events) {
    if (type === "test:start") titles.splice(data.nesting, Infinity, data.name);
    if (type === "test:pass" || type === "test:fail") report(data, type === "test:fail", titles);
  }
}

function report({ name, nesting, file: where = "", skip, todo, details }, hasFailed, titles) {
  const file = where.startsWith("file:") ? fileURLToPath(where) : where;
  const error = details.error?.cause ?? details.error;
  const message = String(error?.stack ?? error ?? [skip, todo].find((each) => typeof each === "string") ?? "");
  if (nesting === 0 && resolve(name) === file) {
    // Node lists a file only if it has crashed or has no test. It may still be a script of assertions.
    const text = readFileSync(file, "utf8");
    const isScript = /\bassert\b/.test(text) && !text.includes("node:test");
    if (isScript) record({ file, outcome: hasFailed ? "failed" : "passed", message });
    else if (hasFailed) record({ file, outcome: "uncollected", message });
  } else if (details.type !== "suite" || skip || (hasFailed && details.error?.failureType !== "subtestsFailed")) {
    const outcome = skip || todo ? "skipped" : hasFailed ? "failed" : "passed";
    const title = [...titles.slice(0, nesting), name].join(" > ");
    record({ file, name: title, outcome, message, has_failed_as_expected: Boolean(todo && hasFailed) });
  }
}
