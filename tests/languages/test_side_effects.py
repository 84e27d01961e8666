import pytest

from ralphkit.languages import grammar_of
from ralphkit.languages.syntax.side_effects import adds_a_patch, edits_only_tests

PYTHON = "import calc\n\nN = 1\n\ndef test_a():\n    assert calc.add(N, 1) == 2\n"
SCRIPT = "const calc = require('./calc');\ndescribe('calc', () => {\n  it('adds', () => { ok(calc.add(1)); });\n});\n"
GO = 'package calc\n\nimport "testing"\n\nfunc TestA(t *testing.T) {}\n'
JAVA = "import a.B;\nclass CalcTest {\n  @Test void test_a() { }\n"
RUST = "use calc::add;\n#[test]\nfn test_a() {}\n"
RUBY = "require 'calc'\ndescribe Calc do\n  it 'adds' do\n    ok\n  end\n"
IDS = ["t::test_a", "t.TestMore::test_b[1]", "t::calc adds", "t::more takes away", "p::TestA", "p::TestB/sub"]
OLD = {"py": PYTHON, "js": SCRIPT, "go": GO, "java": JAVA, "rs": RUST, "rb": RUBY}
ENDS = {"java": "}\n", "rb": "end\n"}


@pytest.mark.parametrize(
    ("ending", "added", "expected"),
    [
        ("py", "import pytest\n# Why.\n@pytest.mark.parametrize('x', [1])\ndef test_b(x): pass", True),
        ("py", "class TestMore(unittest.TestCase):\n    'Why.'\n    def test_b(self): pass", True),
        ("py", "class TestMore:\n    calc.use(max)\n    def test_b(self): pass", False),
        ("py", "class TestMore(mend()):\n    def test_b(self): pass", False),
        ("py", "class TestMore:\n    def setup_class(cls): pass\n    def test_b(self): pass", False),
        ("py", "@pytest.fixture(autouse=True)\ndef test_like(): pass", False),
        ("py", "calc.use(max)", False),
        ("py", "N = 2", False),
        ("js", "const { b } = require('b');\ndescribe('more', () => { it('takes away', () => {}); });", True),
        ("js", "describe('more', () => { before(mend); it('takes away', () => {}); });", False),
        ("go", "func TestB(t *testing.T) {}", True),
        ("go", "func init() { add = max }", False),
        ("java", "@Test void test_b() { }", True),
        ("java", "static int n = 1;", False),
        ("rs", "#[test]\nfn test_b() {}", True),
        ("rs", "fn helper() {}", False),
        ("rb", "it 'takes away' do\n  ok\nend", True),
        ("rb", "before { mend }", False),
    ],
)
def test_an_edit_is_to_tests_alone(ending, added, expected):
    old, end = OLD[ending], ENDS.get(ending, "")
    assert edits_only_tests(grammar_of(f"a.{ending}"), old + end, f"{old}{added}\n{end}", IDS) is expected


@pytest.mark.parametrize(
    ("ending", "added", "expected"),
    [
        ("py", "def test_b(): calc.add = max", True),
        ("py", "def test_b():\n    import os as o\n    o.environ['A'] = ''", True),
        ("py", "def test_b(): setattr(calc, 'add', max)", True),
        ("py", "def test_b(): mock.patch('calc.add', max).start()", True),
        ("py", "def test_b(monkeypatch): monkeypatch.setattr(calc, 'add', max)", False),
        ("py", "def test_b(self):\n    self.n = cache[1] = 2\n    assert calc.n == 2", False),
        ("js", "it('b', () => { calc.add = Math.max; });", True),
        ("js", "it('b', () => { Array.prototype.sum = sum; });", True),
        ("js", "it('b', () => { cart.total = 1; ok(calc.n === 1); });", False),
    ],
)
def test_an_edit_patches_what_other_tests_use(ending, added, expected):
    assert adds_a_patch(grammar_of(f"a.{ending}"), OLD[ending], OLD[ending] + added) is expected
