import os
import subprocess
import sys
from pathlib import Path


def test_bash_completes_commands_flags_and_item_ids(planned):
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
