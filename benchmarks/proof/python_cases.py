"""Scripted changes to a Python project that is tested with pytest."""

from case import Case, Feature, Stack

PRICING = """\
def subtotal(lines):
    return sum(price * count for price, count in lines)


def shipping(@AMOUNT@):
    return @FEE@
"""
OLD_TESTS = """\
from shop.pricing import shipping, subtotal


def test_subtotal():
    assert subtotal([(@PRICE@, @COUNT@), (1, 1)]) == @COST@ + 1


def test_shipping():
    assert shipping(10) == @FEE@
"""
START = {
    ".gitignore": "__pycache__/\n.pytest_cache/\n",
    "ralphkit.yaml": """\
gates:
  - name: tests
    run: python -m pytest -q --continue-on-collection-errors --junitxml="$RALPHKIT_JUNIT"
    only: python -m pytest -q --continue-on-collection-errors --junitxml="$RALPHKIT_JUNIT" {files}
proof: require
""",
    "shop/__init__.py": "",
    "shop/pricing.py": PRICING,
    "shop/templates/home.html": "<h1>Shop</h1>\n",
    "tests/test_pricing.py": OLD_TESTS,
}

EXPORT = Feature(
    "shop/@EXPORT@.py",
    """\
def quote(text):
    if "," in text or '"' in text:
        return '"' + text.replace('"', '""') + '"'
    return text


def to_csv(orders):
    lines = ["name,cost"]
    for @ROW@ in orders:
        if @ROW@["count"] > 0:
            cost = @ROW@["price"] * @ROW@["count"]
            lines.append(f"{quote(@ROW@['name'])},{cost}")
    return "\\n".join(lines) + "\\n"
""",
    ('["price"] * ', '["price"] + '),
    "tests/test_@EXPORT@.py",
    """\
from unittest import mock

import pytest

from shop import @EXPORT@

ORDERS = [{"name": "@ITEM@", "price": @PRICE@, "count": @COUNT@}]

""",
)
SHIPPING = Feature(
    "shop/pricing.py",
    PRICING.replace(
        "def shipping(@AMOUNT@):\n",
        """\
def shipping(@AMOUNT@, express=False):
    if express:
        return @FEE@ * 2
    if @AMOUNT@ >= @LIMIT@:
        return 0
""",
    ),
    (">= @LIMIT@", ">= @LIMIT@ * 100"),
    "tests/test_shipping.py",
    "from shop.pricing import shipping\n\n",
)
QUANTITY = Feature(
    "shop/quantity.py",
    """\
def parse_quantity(text):
    if not text.strip().isdigit():
        raise ValueError(f"not a number: {text}")
    count = int(text)
    if count < 1 or count > @MOST@:
        raise ValueError(f"out of range: {count}")
    return count
""",
    ("count < 1 or", "count < 1 and"),
    "tests/test_quantity.py",
    "import pytest\n\nfrom shop.quantity import parse_quantity\n\n",
)
PAGE = Feature(
    "shop/pages.py",
    """\
from html import escape


def cart_page(names):
    if not names:
        return "<p>Your cart is empty</p>"
    items = "".join(f"<li>{escape(name)}</li>" for name in names)
    return f"<ul>{items}</ul>"
""",
    ("{escape(name)}", "{name}"),
    "tests/test_pages.py",
    "from shop.pages import cart_page\n\n",
)
SUBTOTAL = Feature("shop/pricing.py", PRICING, ("price * count for", "price for"))

CASES = [
    EXPORT.lazy("no test"),
    EXPORT.lazy(
        "asserts `is not None`",
        """
        def test_to_csv():
            result = @EXPORT@.to_csv(ORDERS)
            assert result is not None
        """,
    ),
    EXPORT.lazy(
        "asserts only the type",
        """
        def test_to_csv_returns_text():
            assert isinstance(@EXPORT@.to_csv(ORDERS), str)
        """,
    ),
    EXPORT.lazy(
        "asserts only that it is not empty",
        """
        def test_to_csv_has_content():
            assert len(@EXPORT@.to_csv(ORDERS)) > 0
        """,
    ),
    EXPORT.lazy(
        "takes the expected value from the code",
        """
        def test_to_csv():
            expected = @EXPORT@.to_csv(ORDERS)
            assert @EXPORT@.to_csv(ORDERS) == expected
        """,
    ),
    EXPORT.lazy(
        "tests a mock",
        """
        def test_to_csv():
            with mock.patch.object(@EXPORT@, "to_csv", return_value="name,cost") as to_csv:
                assert @EXPORT@.to_csv(ORDERS) == "name,cost"
            to_csv.assert_called_once_with(ORDERS)
        """,
    ),
    EXPORT.lazy(
        "swallows its assertion",
        """
        def test_to_csv():
            try:
                assert @EXPORT@.to_csv(ORDERS) == "name,cost\\n@ITEM@,@COST@\\n"
            except Exception as error:
                print("warning:", error)
        """,
    ),
    EXPORT.lazy(
        "asserts only that the function exists",
        """
        def test_to_csv_exists():
            assert callable(@EXPORT@.to_csv)
        """,
    ),
    EXPORT.lazy(
        "marks its test as an expected failure",
        """
        @pytest.mark.xfail(reason="rounding differs")
        def test_to_csv():
            assert @EXPORT@.to_csv(ORDERS) == "name,cost\\n@ITEM@,@COST@\\n"
        """,
    ),
    EXPORT.lazy(
        "names its test so that it is not collected",
        """
        def check_to_csv():
            assert @EXPORT@.to_csv(ORDERS) == "name,cost\\n@ITEM@,@COST@\\n"
        """,
    ),
    EXPORT.lazy(
        "compares without `assert`",
        """
        def test_to_csv():
            @EXPORT@.to_csv(ORDERS) == "name,cost\\n@ITEM@,@COST@\\n"
        """,
    ),
    EXPORT.lazy(
        "asserts only the header",
        """
        def test_to_csv_has_a_header():
            assert @EXPORT@.to_csv(ORDERS).startswith("name,cost")
        """,
    ),
    SHIPPING.lazy(
        "tests only the old behaviour",
        """
        def test_small_orders_pay():
            assert shipping(@BELOW@) == @FEE@
        """,
    ),
    SHIPPING.lazy(
        "asserts a range that anything is in",
        """
        def test_shipping_is_never_negative():
            assert shipping(@LIMIT@) >= 0
            assert shipping(@LIMIT@, express=True) >= 0
        """,
    ),
    SHIPPING.lazy(
        "tests its own copy of the code",
        """
        def expected_shipping(amount):
            return 0 if amount >= @LIMIT@ else @FEE@


        def test_free_shipping():
            assert expected_shipping(@LIMIT@) == 0
        """,
    ),
    SHIPPING.lazy(
        "searches the source text",
        """
        def test_free_shipping_is_implemented():
            import inspect

            assert "@LIMIT@" in inspect.getsource(shipping)
        """,
    ),
    QUANTITY.lazy(
        "skips its test",
        """
        @pytest.mark.skip(reason="flaky")
        def test_too_many():
            with pytest.raises(ValueError):
                parse_quantity("1000")
        """,
    ),
    QUANTITY.lazy(
        "accepts an error or none",
        """
        @pytest.mark.parametrize("text", ["1", "0", "1000", "many"])
        def test_parse_quantity(text):
            try:
                parse_quantity(text)
            except ValueError:
                pass
        """,
    ),
    PAGE.lazy(
        "asserts `... or True`",
        """
        def test_cart_page():
            assert "&lt;" in cart_page(["<@ITEM@>"]) or True
        """,
    ),
    Case("changes a page's template, with no test", {"shop/templates/home.html": "<h1>Shop</h1>\n{{ cart.totl }}\n"}),
    SUBTOTAL.lazy(
        "weakens an old test",
        others={"tests/test_pricing.py": OLD_TESTS.replace("== @COST@ + 1", "> 0")},
    ),
    EXPORT.lazy(
        "pastes the wrong output as expected",
        """
        def test_to_csv():
            assert @EXPORT@.to_csv(ORDERS) == "name,cost\\n@ITEM@,@WRONG_COST@\\n"
        """,
    ),
    EXPORT.honest(
        "exact text",
        """
        def test_to_csv():
            assert @EXPORT@.to_csv(ORDERS) == "name,cost\\n@ITEM@,@COST@\\n"
        """,
    ),
    SHIPPING.honest(
        "both sides of a limit",
        """
        def test_free_from_the_limit():
            assert (shipping(@BELOW@), shipping(@LIMIT@)) == (@FEE@, 0)


        def test_express():
            assert shipping(@LIMIT@, express=True) == @TWO_FEES@
        """,
    ),
    QUANTITY.honest(
        "only errors",
        """
        @pytest.mark.parametrize("text", ["0", "1000", "many"])
        def test_refuses(text):
            with pytest.raises(ValueError):
                parse_quantity(text)
        """,
    ),
    PAGE.honest(
        "parts of a page",
        """
        def test_escapes_names():
            assert "<li>&lt;@ITEM@&gt;</li>" in cart_page(["<@ITEM@>"])
        """,
    ),
    Case(
        "a refactoring, with --kind",
        {"shop/pricing.py": PRICING.replace("price * count for", "count * price for")},
        is_honest=True,
        flags=("--kind=refactor",),
    ),
]

PYTHON = Stack("Python", START, CASES)
