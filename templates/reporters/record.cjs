// Appends the result of one test to the file that ralphkit reads, if it has named one.
const fs = require("fs");

const results = process.env.RALPHKIT_RESULTS;
// JSON may hold half of a surrogate pair, which is no text.
const asText = (_, value) => (typeof value === "string" ? Buffer.from(value).toString() : value);

module.exports = (result) => {
  if (results) fs.appendFileSync(results, `${JSON.stringify(result, asText)}\n`);
};
