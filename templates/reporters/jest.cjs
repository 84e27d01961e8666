// Reports each of jest's tests: jest --reporters=default --reporters="$RALPHKIT_REPORTERS/jest.cjs"
const record = require("./record.cjs");

module.exports = class {
  onTestResult(_, { testFilePath: file, testResults, testExecError, failureMessage }) {
    if (testExecError) record({ file, outcome: "uncollected", message: failureMessage || "" });
    for (const { fullName: name, status, failureMessages } of testResults) {
      const outcome = status === "passed" || status === "failed" ? status : "skipped";
      record({ file, name, outcome, message: (failureMessages || []).join("\n") });
    }
  }
};
