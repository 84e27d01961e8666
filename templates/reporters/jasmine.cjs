// Reports each of Jasmine's tests, beside the reporter that prints them: jasmine --helper="$RALPHKIT_REPORTERS/jasmine.cjs"
const record = require("./record.cjs");

const OUTCOMES = { passed: "passed", failed: "failed" };
const messageOf = (result) => result.failedExpectations.map((each) => `${each.message}\n${each.stack}`).join("\n");

jasmine.getEnv().addReporter({
  specDone(result) {
    const file = (result.filename || "").replace(/^file:\/\//, "");
    const message = messageOf(result) || result.pendingReason || "";
    record({ file, name: result.fullName, outcome: OUTCOMES[result.status] || "skipped", message });
  },
});
