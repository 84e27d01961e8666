from contextlib import nullcontext

import jsonschema
import pytest
import yaml

from ralphkit.errors import InputError
from ralphkit.project.settings.loading import load_settings
from ralphkit.project.settings.schema import settings_schema

GOOD = ["gates: make test", "gates: [true, {run: x, paths: web/}]", "sandbox: none", "setup:", "drift: {audit: 5}",
    "sandbox: {env: A=1, memory: 2GB}", "hooks: {item_landed: [a, b], run_finished: c}", "limits: {time: 1h30m}",
    "prices: {m: {input: 0, output: 1.5}}", "jobs: 4"]  # fmt: skip
BAD = ["gats: []", "gates: [{name: x}]", "gates: {run: x}", "sandbox: jail", "limits: {time: 30}", "limits: {cost: 0}",
    "hooks: {landed: x}", "protect: a, b", "drift: {audit: often}", "jobs: 0", "review: maybe"]  # fmt: skip


@pytest.mark.parametrize("text", GOOD + BAD)
def test_the_schema_and_the_runner_agree(tmp_path, text):
    (tmp_path / "ralphkit.yaml").write_text(text)
    assert jsonschema.Draft7Validator(settings_schema()).is_valid(yaml.safe_load(text)) == (text in GOOD)
    with pytest.raises(InputError) if text in BAD else nullcontext():
        load_settings(tmp_path)
