"""A small Python project, and changes to it with real and with hollow tests."""

ITEM = "- [ ] R1: One\n  - spec: specs/app.md#one\n"
SHOP = "def total(prices):\n    return sum(prices)\n"
SHOP_TEST = "from shop import total\n\n\ndef test_total():\n    assert total([1, 2]) == 3\n"
EXPORT = """def export(rows):
    lines = ["name,price"]
    for name, price in rows:
        if price > 0:
            lines.append(f"{name},{price * 100}")
    return "\\n".join(lines)
"""
_TEST = "from export import export\n\n\ndef test_export():\n    assert export([('a', 1), ('b', 0)]) {}\n"
HONEST = {"export.py": EXPORT, "tests/test_export.py": _TEST.format("== 'name,price\\na,100'")}
HOLLOW = {"export.py": EXPORT, "tests/test_export.py": _TEST.format("is not None")}
UNTESTED = {"shop.py": SHOP.replace("sum(prices)", "round(sum(prices), 2)")}
