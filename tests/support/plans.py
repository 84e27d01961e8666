"""Generated plans, in the styles that people write."""

import json

from hypothesis import strategies as st

PROSE = ["## Heading", "Some prose.", "```\n- [ ] in code\n```", "<!-- - [ ] in a comment -->", "---"]


@st.composite
def plans(draw, word="Task"):
    blocks = []
    bullet, indent = draw(st.sampled_from([("-", "  "), ("*", "    "), ("1.", "   "), ("-", "\t")]))
    space = draw(st.sampled_from("  \xa0"))
    for number in draw(st.lists(st.integers(1, 12), unique=True, max_size=7)):
        if draw(st.booleans()):
            blocks.append(f"\n{draw(st.sampled_from(PROSE))}\n")
        label = draw(st.sampled_from(["", f"R{number}: "]))
        blocks.append(f"{bullet}{space}[{draw(st.sampled_from('   x!'))}] {label}{word} {number} é")
        for line in draw(st.lists(st.sampled_from(["paths: a/", "A note.", f"[ ] Step of {number}"]), unique=True)):
            blocks.append(f"{indent}- {line}")
    text = "\n".join(blocks) + draw(st.sampled_from(["", "\n", "\n\nLast words.\n"]))
    return draw(st.sampled_from(["", "\ufeff"])) + text.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))


@st.composite
def prds(draw):
    done, stories = draw(st.sampled_from(["passes", "complete", "tested"])), []
    has_ids, has_priorities = draw(st.booleans()), draw(st.booleans())
    for number in draw(st.lists(st.integers(1, 12), unique=True, max_size=6)):
        story = {"title": f"Task {number} é", done: draw(st.booleans()), "notes": '"passes": false, [{\\', "cost": 1.50}
        story |= {"id": f"US-{number}"} if has_ids else {}
        story |= {"priority": draw(st.integers(0, 3))} if has_priorities else {}
        stories.append({key: story[key] for key in draw(st.permutations(list(story)))})
    holder = draw(st.sampled_from(["userStories", "stories", None]))
    data = {"meta": {done: False, "stories": []}, holder: stories, "last": []} if holder else stories
    indent, colon = draw(st.sampled_from([(2, ": "), (4, " : "), ("\t", ": "), (None, ":")]))
    text = json.dumps(data, indent=indent, separators=(",", colon), ensure_ascii=draw(st.booleans()))
    text = text.replace("1.5", "1.50") + draw(st.sampled_from(["", "\n"]))
    return draw(st.sampled_from(["", "\ufeff"])) + text.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))
