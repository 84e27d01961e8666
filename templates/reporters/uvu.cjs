// Reports each of uvu's tests: NODE_OPTIONS="-r $RALPHKIT_REPORTERS/uvu.cjs" uvu
// uvu has no reporters, and its ES module cannot be patched. But it binds its runner to each suite as it queues that.
const { fileURLToPath } = require("url");
const record = require("./record.cjs");

const { bind } = Function.prototype;

function callingFile() {
  const places = [...new Error().stack.matchAll(/((?:file:\/\/)?\/.*?):\d+:\d+\)?$/gm)].map((found) => found[1]);
  const place = places.find((each) => each !== __filename && !each.includes("/node_modules/")) || "";
  return place.startsWith("file:") ? fileURLToPath(place) : place;
}

function watch(test, file, suite) {
  const { handler } = test;
  const name = [suite, test.name].filter(Boolean).join(" > ");
  test.handler = async (state) => {
    Function.prototype.bind = bind; // Every suite is queued by now.
    try {
      await handler(state);
    } catch (error) {
      record({ file, name, outcome: "failed", message: String((error && error.stack) || error) });
      throw error;
    }
    record({ file, name, outcome: "passed", message: "" });
  };
}

Function.prototype.bind = function (...values) {
  const [self, suite, title] = values;
  if (self === 0 && suite && Array.isArray(suite.tests) && Array.isArray(suite.only)) {
    const file = callingFile();
    for (const test of [...suite.tests, ...suite.only]) watch(test, file, title);
  }
  return bind.apply(this, values);
};
