"""`doctor` knows the prompt files that earlier releases have written."""

import pytest

from ralphkit.project.prompt_files import EDITIONS, PromptFile
from ralphkit.system.packaged import packaged

OLDER = """\
You are planning the work that makes this project's code match its specs. You write no code.

1. Compare each spec section below with the code and its tests. Search before you conclude that something is
   missing: it may exist under another name.
2. Hunt for what only looks finished: TODOs, placeholders, stubs, hard-coded results, skipped tests and
   behaviour that no test covers.
3. Write an item in `{{ plan }}` for each gap, and none for what already works or what no spec asks for.
4. Keep items small. Each is built by a fresh session that is given only that item and the spec sections
   that it cites, and each must leave the gates passing. Code and its tests belong in the same item.
5. Give each item a title that would make a good commit subject in this project. Cite every spec section that it needs,
   and the paths where you expect the work.
6. Put the most important first: foundations, then what users need most.
7. Settle small details as users would expect, in a note. Where specs contradict each other, or a wrong
   guess would be costly, make just that part a blocked item, with your question.
"""


@pytest.mark.parametrize("name", EDITIONS)
def test_todays_text_is_listed_last_so_that_a_later_release_knows_it(name):
    file = PromptFile(name, packaged(name))
    assert (file.digest, file.is_outdated) == (EDITIONS[name][-1], False)


def test_doctor_names_an_older_file_however_it_is_saved_unless_it_has_been_edited(repo):
    repo.write({"PROMPT_plan.md": b"\xef\xbb\xbf" + OLDER.replace("\n", "\r\n").encode()})
    assert "PROMPT_plan.md is an older ralphkit's" in repo.run("doctor").out
    assert not PromptFile("PROMPT_plan.md", f"{OLDER}8. Mine.\n").is_outdated
