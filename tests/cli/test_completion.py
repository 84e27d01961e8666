import os
import subprocess
import sys
from pathlib import Path

import pytest


@pytest.mark.slow
def test_bash_completes_commands_flags_and_item_ids(planned):
    if subprocess.run(["bash", "-c", "(( BASH_VERSINFO[0] * 100 + BASH_VERSINFO[1] >= 404 ))"]).returncode:
        pytest.skip("completion needs bash 4.4, and macOS comes with 3.2")
    script = """
        eval "$(ralphkit completion bash)"
        for line in "ralphkit pau" "ralphkit build --clu" "ralphkit retry R"; do
            COMP_WORDS=($line) COMPREPLY=(); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
            _ralphkit_completion ralphkit; echo "${COMPREPLY[@]}"
        done
    """
    env = {**os.environ, "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    completed = subprocess.check_output(["bash", "-c", script], cwd=planned.root, env=env, text=True)
    assert completed.splitlines() == ["pause", "--cluster", "R1 R2"]
