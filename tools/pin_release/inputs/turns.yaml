version: 1
sessions:
  - mode: plan
    when: Rule one.
    turns:
      - say: One section, one item.
        calls:
          - {tool: write, path: fix_plan.md, content: "# Plan\n\n- [ ] Build one\n  - spec: specs/app.md#one\n"}
  - item: R1
    attempt: 1
    turns:
      - calls: [{tool: read, path: lib}, {tool: write, path: lib/R1.txt, content: ""}]
      - say: Words of the built-in agent.
        calls:
          - {tool: write, path: lib/R1.txt, content: "Draft of R1\n"}
          - {tool: edit, path: lib/R1.txt, old: Draft, new: Code}
          - {tool: read, path: lib/R1.txt, line: 1}
          - {tool: search, pattern: Code, path: lib}
          - {tool: bash, command: "echo An answer of a tool: $((6 * 7))"}
          - {tool: subagent, question: A question for a subagent.}
          - {tool: oracle, question: A question for the oracle.}
  - mode: plan
    turns:
      - say: <promise>COMPLETE</promise>
