import pytest

from ralphkit.project.specs.specs import Specs

SPEC = """\
---
title: Front matter
---
# Tool

##\xa0The\xa0`--key` *flag* (v2)!

```sh
# not a heading
```

### Errors

Café
----

### Errors
"""


@pytest.fixture(params=["\n", "\r\n"])
def specs(folder, request):
    folder.write({"specs/my tool.md": SPEC.replace("\n", request.param).encode("utf-8-sig"), "specs/.#lock.md": "x"})
    return Specs.load(folder.root, "specs")


def test_slugs_are_githubs(specs):
    (spec,) = specs.files
    assert [s.slug for s in spec.sections] == ["tool", "the---key-flag-v2", "errors", "café", "errors-1"]


@pytest.mark.parametrize("ref", ["specs/my tool.md#café", "./specs/my%20tool.md#Caf%C3%A9", "my tool.md#cafe\u0301"])
def test_a_reference_brings_its_subsections(specs, ref):
    assert [section.text for section in specs.resolve(ref)] == ["Café\n----", "### Errors"]


def test_a_reference_stops_at_the_next_heading_of_its_level(specs):
    assert [section.slug for section in specs.resolve("my tool.md#the---key-flag-v2")][1:] == ["errors"]


def test_a_file_name_may_hold_a_hash(folder):
    folder.write({"specs/c#.md": "Intro\n\n# Types\n"})
    specs = Specs.load(folder.root, "specs")
    assert [section.ref for section in specs.resolve("c#.md")] == ["specs/c#.md", "specs/c#.md#types"]
    assert [section.title for section in specs.resolve("specs/c#.md#types")] == ["Types"]
