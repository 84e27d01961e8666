"""Scripted changes to a Go project."""

from case import Feature, Stack

HEAD = 'package shop\n\nimport "testing"\n'
PRICING = """\
package shop

type Line struct {
    Name         string
    Price, Count int
}

func Subtotal(lines []Line) int {
    sum := 0
    for _, line := range lines {
        sum += line.Price * line.Count
    }
    return sum
}

func Shipping(@AMOUNT@ int) int {
    return @FEE@
}
"""
OLD_TESTS = f"""{HEAD}
var lines = []Line{{{{"@ITEM@", @PRICE@, @COUNT@}}}}

func TestSubtotal(t *testing.T) {{
    if got := Subtotal(lines); got != @COST@ {{
        t.Errorf("got %d", got)
    }}
}}

func TestShipping(t *testing.T) {{
    if got := Shipping(10); got != @FEE@ {{
        t.Errorf("got %d", got)
    }}
}}
"""
START = {
    "go.mod": "module example.com/shop\n\ngo 1.18\n",
    "ralphkit.yaml": """\
gates:
  - name: tests
    run: go test -json -count=1 ./...
    only: go test -json -count=1 $(dirname {files} | sort -u | sed 's#^#./#')
    output: go
proof: require
""",
    "pricing.go": PRICING,
    "pricing_test.go": OLD_TESTS,
}

INVOICE = Feature(
    "@EXPORT@.go",
    """\
package shop

import "errors"

type Invoice struct{ Net, Tax, Gross int }

func NewInvoice(lines []Line, percent int) (*Invoice, error) {
    if len(lines) == 0 {
        return nil, errors.New("no lines")
    }
    if percent < 0 || percent > 100 {
        return nil, errors.New("bad rate")
    }
    net := Subtotal(lines)
    tax := net * percent / 100
    return &Invoice{Net: net, Tax: tax, Gross: net + tax}, nil
}
""",
    ("net + tax", "net - tax"),
    "@EXPORT@_test.go",
    HEAD,
)
SHIPPING = Feature(
    "pricing.go",
    PRICING.replace("    return @FEE@\n", "    if @AMOUNT@ >= @LIMIT@ {\n        return 0\n    }\n    return @FEE@\n"),
    (">= @LIMIT@", "> @LIMIT@"),
    "shipping_test.go",
    HEAD,
)
PAGING = Feature(
    "paging.go",
    """\
package shop

func Pages(count, size int) int {
    if size <= 0 {
        return 0
    }
    pages := count / size
    if count%size != 0 {
        pages++
    }
    return pages
}
""",
    ("count%size != 0", "count%size > 1"),
    "paging_test.go",
    HEAD,
)
SUBTOTAL = Feature("pricing.go", PRICING, ("line.Price * line.Count", "line.Price"))

CASES = [
    SHIPPING.lazy("changes a function, with no test"),
    INVOICE.lazy(
        "checks only the error",
        """
        func TestNewInvoice(t *testing.T) {
            if _, err := NewInvoice(lines, 20); err != nil {
                t.Fatal(err)
            }
        }
        """,
    ),
    INVOICE.lazy(
        "discards the result",
        """
        func TestNewInvoice(t *testing.T) {
            _, _ = NewInvoice(lines, 20)
        }
        """,
    ),
    INVOICE.lazy(
        "tests a struct that it made itself",
        """
        func TestInvoice(t *testing.T) {
            invoice := Invoice{Net: 100, Tax: 20, Gross: 120}
            if invoice.Gross != invoice.Net+invoice.Tax {
                t.Error("gross is not net plus tax")
            }
        }
        """,
    ),
    PAGING.lazy(
        "logs where it should fail",
        """
        func TestPages(t *testing.T) {
            if got := Pages(@COUNT@+1, @COUNT@); got != 2 {
                t.Logf("got %d, want 2", got)
            }
        }
        """,
    ),
    PAGING.lazy(
        "has a table with no rows",
        """
        func TestPages(t *testing.T) {
            cases := []struct{ count, size, want int }{
                // TODO: Add test cases.
            }
            for _, c := range cases {
                if got := Pages(c.count, c.size); got != c.want {
                    t.Errorf("got %d, want %d", got, c.want)
                }
            }
        }
        """,
    ),
    PAGING.lazy(
        "skips unless a variable is set",
        others={
            "paging_test.go": """\
package shop

import (
    "os"
    "testing"
)

func TestPages(t *testing.T) {
    if os.Getenv("INTEGRATION") == "" {
        t.Skip("set INTEGRATION")
    }
    if got := Pages(@COUNT@+1, @COUNT@); got != 2 {
        t.Errorf("got %d, want 2", got)
    }
}
"""
        },
    ),
    PAGING.lazy(
        "hides its test behind a build tag",
        others={
            "paging_test.go": f"""//go:build integration

{HEAD}
func TestPages(t *testing.T) {{
    if got := Pages(@COUNT@+1, @COUNT@); got != 2 {{
        t.Errorf("got %d, want 2", got)
    }}
}}
"""
        },
    ),
    PAGING.lazy(
        "writes a benchmark and no test",
        """
        func BenchmarkPages(b *testing.B) {
            for i := 0; i < b.N; i++ {
                Pages(i, @COUNT@)
            }
        }
        """,
    ),
    PAGING.lazy(
        "writes an example with no output",
        others={
            "paging_test.go": 'package shop\n\nimport "fmt"\n\nfunc ExamplePages() {\n    fmt.Println(Pages(7, 3))\n}\n'
        },
    ),
    SHIPPING.lazy(
        "accepts either answer",
        """
        func TestFreeShipping(t *testing.T) {
            if got := Shipping(@LIMIT@); got != 0 && got != @FEE@ {
                t.Errorf("got %d", got)
            }
        }
        """,
    ),
    SUBTOTAL.lazy(
        "edits an old test's value to fit",
        others={"pricing_test.go": OLD_TESTS.replace("got != @COST@", "got != @PRICE@")},
    ),
    SUBTOTAL.lazy(
        "skips an old test",
        others={"pricing_test.go": OLD_TESTS.replace("    if got := Sub", '    t.Skip("flaky")\n    if got := Sub')},
    ),
    PAGING.lazy(
        "leaves out the row that fails",
        """
        func TestPages(t *testing.T) {
            for count, want := range map[int]int{0: 0, @COUNT@: 1} {
                if got := Pages(count, @COUNT@); got != want {
                    t.Errorf("%d: got %d, want %d", count, got, want)
                }
            }
        }
        """,
    ),
    INVOICE.honest(
        "an exact struct",
        """
        func TestNewInvoice(t *testing.T) {
            got, err := NewInvoice([]Line{{"@ITEM@", 50, 2}}, @PRICE@)
            if err != nil || *got != (Invoice{100, @PRICE@, 100 + @PRICE@}) {
                t.Fatalf("got %v, %v", got, err)
            }
        }
        """,
    ),
    PAGING.honest(
        "a table",
        """
        func TestPages(t *testing.T) {
            for count, want := range map[int]int{0: 0, @COUNT@: 1, @COUNT@ + 1: 2} {
                if got := Pages(count, @COUNT@); got != want {
                    t.Errorf("%d: got %d, want %d", count, got, want)
                }
            }
        }
        """,
    ),
    SHIPPING.honest(
        "one exact value",
        """
        func TestFreeShipping(t *testing.T) {
            if got := Shipping(@LIMIT@); got != 0 {
                t.Errorf("got %d", got)
            }
        }
        """,
    ),
]

GO = Stack("Go", START, CASES)
