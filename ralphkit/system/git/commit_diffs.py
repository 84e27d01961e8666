"""Fetches the diffs of many commits at once, since a report may show thousands."""

import re
from collections.abc import Sequence

from ralphkit.system.git.command import Git


def diffs_of_commits(git: Git, commits: Sequence[str], without: Sequence[str]) -> dict[str, str]:
    """Return each commit's diff, keyed by its name in `commits`, leaving out the files in `without`.

    A commit that does not exist, or changes only those files, has no entry. Any number of commits takes two git calls.
    """
    found = git.text("cat-file", "--batch-check=%(objectname)", stdin="".join(f"{n}\n" for n in commits).encode())
    ids = {name: id for name, id in zip(commits, found.splitlines(), strict=True) if " " not in id}
    wanted, paths = "".join(f"{id}\n" for id in set(ids.values())), (f":(exclude,literal){p}" for p in without)
    output = git.with_config({"core.quotePath": "false"}).run(
        "diff-tree", "--stdin", "-p", "--", ":/", *paths, stdin=wanted.encode()
    )
    _, *pieces = re.split(r"(?m)^([0-9a-f]{40,64})\n", output.decode(errors="replace"))
    by_id = dict(zip(pieces[::2], pieces[1::2], strict=True))
    return {name: by_id[id] for name, id in ids.items() if id in by_id}
