"""Generated plans, in the styles that people write."""

from hypothesis import strategies as st

PROSE = ["## Heading", "Some prose.", "```\n- [ ] in code\n```", "<!-- - [ ] in a comment -->", "---"]


@st.composite
def plans(draw, word="Task"):
    blocks = []
    bullet, indent = draw(st.sampled_from([("-", "  "), ("*", "    "), ("1.", "   "), ("-", "\t")]))
    for number in draw(st.lists(st.integers(1, 12), unique=True, max_size=7)):
        if draw(st.booleans()):
            blocks.append(f"\n{draw(st.sampled_from(PROSE))}\n")
        label = draw(st.sampled_from(["", f"R{number}: "]))
        blocks.append(f"{bullet} [{draw(st.sampled_from('   x!'))}] {label}{word} {number} é")
        for line in draw(st.lists(st.sampled_from(["paths: a/", "A note.", f"[ ] Step of {number}"]), unique=True)):
            blocks.append(f"{indent}- {line}")
    text = "\n".join(blocks) + draw(st.sampled_from(["", "\n", "\n\nLast words.\n"]))
    return draw(st.sampled_from(["", "\ufeff"])) + text.replace("\n", draw(st.sampled_from(["\n", "\r\n"])))
