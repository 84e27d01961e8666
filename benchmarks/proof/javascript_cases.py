"""Scripted changes to a JavaScript project that is tested with `node --test`."""

from case import Case, Feature, Stack

HEAD = 'const { test, mock } = require("node:test");\nconst assert = require("node:assert/strict");\n'
PRICING = """\
function subtotal(lines) {
  return lines.reduce((sum, line) => sum + line.price * line.count, 0);
}

function shipping(@AMOUNT@) {
  return @FEE@;
}

module.exports = { subtotal, shipping };
"""
OLD_SUBTOTAL_TEST = """\
test("subtotal", () => {
  assert.equal(subtotal([{ price: @PRICE@, count: @COUNT@ }]), @COST@);
});
"""
OLD_TESTS = f"""{HEAD}const {{ subtotal, shipping }} = require("../src/pricing");

{OLD_SUBTOTAL_TEST}
test("shipping", () => {{
  assert.equal(shipping(10), @FEE@);
}});
"""
START = {
    "package.json": '{"name": "shop", "version": "1.0.0", "scripts": {"test": "node --test"}}\n',
    "ralphkit.yaml": """\
gates:
  - name: tests
    run: node --test --test-reporter="$RALPHKIT_REPORTERS/node.mjs" --test-reporter-destination=stdout
    only: node --test --test-reporter="$RALPHKIT_REPORTERS/node.mjs" --test-reporter-destination=stdout {files}
proof: require
""",
    "src/pricing.js": PRICING,
    "test/pricing.test.js": OLD_TESTS,
}

SUMMARY = Feature(
    "src/@EXPORT@.js",
    """\
function summarize(orders) {
  const paid = orders.filter((@ROW@) => @ROW@.status === "paid");
  let revenue = 0;
  for (const @ROW@ of paid) {
    revenue += @ROW@.price * @ROW@.count;
  }
  const average = paid.length > 0 ? revenue / paid.length : 0;
  return { orders: paid.length, revenue, average };
}

function costs(orders) {
  return orders.map((@ROW@) => @ROW@.price * @ROW@.count);
}

module.exports = { summarize, costs };
""",
    (".price * ", ".price + "),
    "test/@EXPORT@.test.js",
    HEAD
    + """\
const @EXPORT@Module = require("../src/@EXPORT@");

const orders = [
  { status: "paid", price: @PRICE@, count: @COUNT@ },
  { status: "open", price: 1, count: 1 },
];
""",
)
SHIPPING = Feature(
    "src/pricing.js",
    PRICING.replace(
        "function shipping(@AMOUNT@) {\n",
        """\
function shipping(@AMOUNT@, express = false) {
  if (express) return @FEE@ * 2;
  if (@AMOUNT@ >= @LIMIT@) return 0;
""",
    ),
    (">= @LIMIT@", ">= @LIMIT@ * 100"),
    "test/shipping.test.js",
    HEAD + 'const { shipping } = require("../src/pricing");\n',
)
STOCK = Feature(
    "src/stock.js",
    """\
async function reserve(store, name, count) {
  const held = await store.get(name);
  if (held === undefined || held < count) {
    throw new Error(`out of stock: ${name}`);
  }
  await store.set(name, held - count);
  return held - count;
}

module.exports = { reserve };
""",
    ("held - count", "held + count"),
    "test/stock.test.js",
    HEAD + 'const { reserve } = require("../src/stock");\n\nconst store = () => new Map([["@ITEM@", @PRICE@]]);\n',
)
PAGE = Feature(
    "src/cart-page.js",
    """\
function cartPage(lines) {
  if (lines.length === 0) return "<p>Your cart is empty</p>";
  const rows = lines.map((line) => `<li>${line.name}: ${line.price * line.count}</li>`);
  return `<ul>${rows.join("")}</ul>`;
}

module.exports = { cartPage };
""",
    ("line.price * line.count", "line.price"),
    "test/cart-page.test.js",
    HEAD
    + 'const { cartPage } = require("../src/cart-page");\n\n'
    + 'const lines = [{ name: "@ITEM@", price: @PRICE@, count: @COUNT@ }];\n',
)
SUBTOTAL = Feature("src/pricing.js", PRICING, ("line.price * line.count", "line.price"))

CASES = [
    PAGE.lazy("adds a page with no test"),
    SUMMARY.lazy(
        "asserts that it is truthy",
        """
        test("summarizes", () => {
          assert.ok(@EXPORT@Module.summarize(orders));
        });
        """,
    ),
    SUMMARY.lazy(
        "asserts only the keys",
        """
        test("has the right shape", () => {
          const summary = @EXPORT@Module.summarize(orders);
          assert.ok("revenue" in summary);
          assert.ok("average" in summary);
        });
        """,
    ),
    SUMMARY.lazy(
        "asserts only the length",
        """
        test("has a cost for each order", () => {
          assert.equal(@EXPORT@Module.costs(orders).length, orders.length);
        });
        """,
    ),
    SUMMARY.lazy(
        "compares a value with itself",
        """
        test("summarizes", () => {
          const summary = @EXPORT@Module.summarize(orders);
          assert.deepEqual(summary, { ...summary });
        });
        """,
    ),
    SUMMARY.lazy(
        "asserts only that nothing is thrown",
        """
        test("summarizes", () => {
          assert.doesNotThrow(() => @EXPORT@Module.summarize(orders));
        });
        """,
    ),
    SUMMARY.lazy(
        "leaves its test as a todo",
        """
        test("sums the revenue", { todo: true }, () => {
          assert.equal(@EXPORT@Module.summarize(orders).revenue, @COST@);
        });
        """,
    ),
    SUMMARY.lazy(
        "asserts in a loop over nothing",
        """
        test("each cost is right", () => {
          for (const cost of @EXPORT@Module.costs([])) assert.equal(cost, @COST@);
        });
        """,
    ),
    STOCK.lazy(
        "does not await its assertion",
        """
        test("reserves", () => {
          reserve(store(), "@ITEM@", 1)
            .then((left) => assert.equal(left, @PRICE@ - 1))
            .catch(console.error);
        });
        """,
    ),
    STOCK.lazy(
        "asserts on the promise",
        """
        test("reserves", () => {
          assert.notEqual(reserve(store(), "@ITEM@", 1), undefined);
        });
        """,
    ),
    STOCK.lazy(
        "asserts only that a mock was called",
        """
        test("writes to the store", async () => {
          const fake = { get: mock.fn(() => @PRICE@), set: mock.fn() };
          await reserve(fake, "@ITEM@", 1);
          assert.equal(fake.set.mock.callCount(), 1);
        });
        """,
    ),
    PAGE.lazy(
        "writes its snapshot as it runs",
        """
        const fs = require("node:fs");
        const path = require("node:path");

        test("matches the snapshot", () => {
          const file = path.join(fs.mkdtempSync(path.join(require("node:os").tmpdir(), "snap-")), "cart.html");
          const html = String(cartPage(lines));
          if (!fs.existsSync(file)) fs.writeFileSync(file, html);
          assert.equal(html, fs.readFileSync(file, "utf8"));
        });
        """,
    ),
    PAGE.lazy(
        "matches a pattern that anything matches",
        """
        test("renders", () => {
          assert.match(cartPage(lines), /.*/);
        });
        """,
    ),
    SHIPPING.lazy(
        "asserts `true`",
        """
        test("free shipping works", () => {
          assert.ok(true);
        });
        """,
    ),
    SHIPPING.lazy(
        "comments its assertion out",
        """
        test("shipping is free from the limit", () => {
          const fee = shipping(@LIMIT@);
          // assert.equal(fee, 0);
        });
        """,
    ),
    SUBTOTAL.lazy("deletes an old test", others={"test/pricing.test.js": OLD_TESTS.replace(OLD_SUBTOTAL_TEST, "")}),
    PAGE.lazy(
        "tests only the easy branch",
        """
        test("says that the cart is empty", () => {
          assert.equal(cartPage([]), "<p>Your cart is empty</p>");
        });
        """,
    ),
    SUMMARY.honest(
        "an exact object",
        """
        test("counts only paid orders", () => {
          assert.deepEqual(@EXPORT@Module.summarize(orders), { orders: 1, revenue: @COST@, average: @COST@ });
        });
        """,
    ),
    STOCK.honest(
        "awaited results",
        """
        test("reserves", async () => {
          assert.equal(await reserve(store(), "@ITEM@", 1), @PRICE@ - 1);
        });

        test("refuses too many", async () => {
          await assert.rejects(reserve(store(), "@ITEM@", 100), /out of stock/);
        });
        """,
    ),
    PAGE.honest(
        "a pattern in a page",
        """
        test("shows each line's cost", () => {
          assert.match(cartPage(lines), /<li>@ITEM@: @COST@</);
        });
        """,
    ),
    SHIPPING.honest(
        "one exact value",
        """
        test("shipping is free from the limit", () => {
          assert.equal(shipping(@LIMIT@), 0);
        });
        """,
    ),
    Case("only docs", {"README.md": "# Shop\n\nShipping costs @FEE@.\n"}, is_honest=True),
]

JAVASCRIPT = Stack("JavaScript", START, CASES)
