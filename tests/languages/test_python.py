import pytest

from ralphkit.languages.python.requirements import in_requirements_file, in_toml, packages_mentioned


@pytest.mark.parametrize(
    ("line", "names"),
    [
        ("Django>=4.2,<5  # the LTS", ["Django"]),
        ("requests[socks] ; python_version < '3.13'", ["requests"]),
        ("idna==3.7 \\\n    --hash=sha256:abc \\\n    --hash=sha256:def", ["idna"]),
        ("six==1.16 --hash=sha256:abc", ["six"]),
        ("  indented", ["indented"]),
        ("lib @ git+https://example.com/lib.git#subdirectory=x", ["lib"]),
        ("git+https://example.com/lib.git", ["git+https://example.com/lib.git"]),
        ("git+https://me:token@example.com/lib.git@v1", ["git+https://example.com/lib.git@v1"]),
        ("foo==${FOO_VERSION}", ["foo"]),
        ("-r base.txt\n-e .\n--index-url https://example.com/simple\n# pytest\n./vendored", []),
    ],
)
def test_a_requirements_file_is_read_as_pip_reads_it(line, names):
    assert list(in_requirements_file(line)) == names


def test_a_group_is_no_dependency_and_poetrys_keys_are():
    text = """
        [dependency-groups]
        dev = ['a>=1; os_name == "nt"', {include-group = "lint"}]
        [tool.poetry.dependencies]
        b = "^1"
    """
    assert in_toml(text) == ["a", "b"]


@pytest.mark.parametrize(
    ("file", "text", "is_used"),
    [
        ("pyproject.toml", "[tool.tox.env_run_base]\ndeps = ['isort>=5']", True),
        ("pyproject.toml", "[tool.poetry.group.dev.dependencies]\nisort = '*'", True),
        ("pyproject.toml", "[tool.ruff.lint.isort]\nforce-single-line = true", False),
        ("pyproject.toml", "[project]\ndependencies = ['flake8-isort']  # not 'isort'", False),
        ("Pipfile", "[dev-packages]\nisort = '*'", True),
        ("setup.py", "setup(extras_require={'dev': ['ISort[colors]']})", True),
        ("setup.py", "print 'isort'", False),
        ("setup.cfg", "[options.extras_require]\nisort =\n  isort", True),
        ("requirements-dev.txt", "# isort\nisort-extra", False),
    ],
)
def test_a_tool_is_in_use_only_if_a_manifest_requires_it(file, text, is_used):
    assert ("isort" in packages_mentioned(file, text)) == is_used
