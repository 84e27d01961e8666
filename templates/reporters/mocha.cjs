// Reports each of mocha's tests, beside whichever reporter prints them: mocha --require "$RALPHKIT_REPORTERS/mocha.cjs"
const record = require("./record.cjs");

// The mocha that is running may be a dependency's own, which the project could not resolve.
const loaded = Object.values(require.cache).find((each) => /[\\/]mocha[\\/]lib[\\/]mocha\.c?js$/.test(each.filename));
const { Runner } = loaded ? loaded.exports : require(require.resolve("mocha", { paths: [process.cwd()] }));
const { emit } = Runner.prototype;
const OUTCOMES = { pass: "passed", fail: "failed", pending: "skipped" };

Runner.prototype.emit = function (event, test, error) {
  // With --parallel, the main process hears each worker's events again.
  if (OUTCOMES[event] && !process.env.MOCHA_WORKER_ID) {
    const message = event === "fail" ? String((error && error.stack) || error) : "";
    record({ file: test.file || "", name: test.fullTitle(), outcome: OUTCOMES[event], message });
  }
  return emit.apply(this, arguments);
};
