"""Each program prints `loaded` and then calls a function. The real tools judge the rewritten code."""

import shlex
import shutil
import subprocess
import sys

import pytest

from ralphkit.languages.failing_functions import with_failing_functions

PYTHON = '''# é
from typing import Protocol
class Shape(Protocol):
    def area(self): """Only text."""
def short(): return "é"
async def later():
\t"""Text."""
\t# A comment.
\tif short():
\t\tyield 1
assert later.__doc__
print("loaded", flush=True)
short()
'''
JAVASCRIPT = """// é😀
class A extends Object { constructor() { super() } get b() { return 1 } }
const object = () => ({}), curried = a => b => a + b, block = async () => {}, nested = () => function () {}
new A(); console.log("loaded"); curried(1)(2)
"""
C = """#include <stdio.h>
#define PUBLIC(type) type
struct point { int x; };
PUBLIC(int) add(int a, int b) { int sum = a + b; return sum; }
int main(void);
"""
CPP = """namespace n { class A { public: A() : x(1) {} int get() const { return x; } int x; }; }
constexpr int two() { return 2; }
static_assert(two() == 2, "");
int add(int a, int b) { return n::A().get() * (a + b); }
"""
CALLS_ADD = (
    '#include <stdio.h>\nint add(int, int);\nint main(void) { puts("loaded"); fflush(stdout); return add(0, 0); }\n'
)
STRICT = "-Wall -Wextra -Werror -pedantic"
RUST = """#![deny(warnings)]
pub const fn two() -> usize { 2 }
pub static CELLS: [u8; two()] = [0; two()];
pub fn first<const N: usize>(all: [u8; N]) -> u8 { all[0] }
#[cfg(test)]
mod tests {
    fn say() { println!("loaded") }
    #[test]
    fn calls() { say(); super::first([1]); }
}
"""
GO = "package main\nfunc add(a, b int) int { return a + b }\nfunc nothing() {}\n"
CALLS_GO = 'package main\nimport "fmt"\nfunc main() { fmt.Println("loaded"); add(1, 2) }\n'
JAVA = """interface Shape { int area(); }
class App { static { System.out.println("loaded"); } App() { super(); }
public static void main(String[] a) { return; } }
"""
RUBY = (
    "def add(a, b)\n  a + b\nrescue IOError\n  0\nend\ndef self.one; 1; end\ndef empty; end\nputs 'loaded'\nadd(1, 2)\n"
)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "code", "command"),
    [
        ("app.py", PYTHON, f"{shlex.quote(sys.executable)} app.py"),
        ("app.js", JAVASCRIPT, "node app.js"),
        ("app.c", C, f"cc -std=c89 {STRICT} app.c main.c && ./a.out"),
        ("app.cpp", CPP, f"c++ {STRICT} -x c++ app.cpp main.c && ./a.out"),
        ("app.rs", RUST, "rustc --test app.rs && ./app --nocapture"),
        ("app.go", GO, "go vet app.go main.go && go run app.go main.go"),
        ("App.java", JAVA, "javac App.java && java App"),
        ("app.rb", RUBY, "ruby app.rb"),
        ("app.sh", "one() { true; }\nfunction two {\n  # A comment.\n  one\n}\necho loaded; two", "bash app.sh"),
    ],
    ids=lambda value: value if len(value) < 10 else "",
)
def test_the_code_still_loads_and_fails_when_it_is_called(tmp_path, name, code, command):
    if not shutil.which(program := shlex.split(command)[0]):
        pytest.skip(f"{program} is not installed")
    (tmp_path / "main.c").write_text(CALLS_ADD)
    (tmp_path / "main.go").write_text(CALLS_GO)
    outcomes = []
    for text in (code, with_failing_functions(name, code)):
        (tmp_path / name).write_text(text)
        ran = subprocess.run(f"ulimit -c 0; {command}", shell=True, cwd=tmp_path, capture_output=True, text=True)
        outcomes.append(("loaded" in ran.stdout, ran.returncode == 0))
    assert outcomes == [(True, True), (True, False)], ran.stderr


def test_typescript_keeps_its_signatures_and_declarations():
    declared = "declare function f(a: number): void;\ninterface I { m(): void }\n"
    code = f"{declared}const g = <T,>(a: T): T => a;\n"
    failure = 'if (Math.PI) throw new Error("broken by ralphkit doctor");'
    assert (
        with_failing_functions("app.ts", code) == f"{declared}const g = <T,>(a: T): T => {{ {failure} return (a); }};\n"
    )
