version: 1
sessions:
- mode: plan
  patch: "diff --git a/fix_plan.md b/fix_plan.md\nindex 413147f3a5e61d56e5986f74e1d8bf35aacbe60d..aad76c10a6c80d75753037c159831c69a14b9ccb\
    \ 100644\n--- a/fix_plan.md\n+++ b/fix_plan.md\n@@ -2,3 +2,9 @@\n \n <!-- Most\
    \ important first. `ralphkit plan` writes items here, and you can add your own\
    \ as task boxes. -->\n \n+- [ ] Build two\n+  - spec: specs/app.md#two\n+- [ ]\
    \ Build three\n+  - spec: specs/app.md#three\n+- [ ] Build four\n+  - spec: specs/app.md#four\n"
  turns:
  - say: |
      <promise>COMPLETE</promise>
- item: R2
  patch: |
    diff --git a/lib/R2.txt b/lib/R2.txt
    new file mode 100644
    index 0000000000000000000000000000000000000000..fbabe301765a337068b42a4a05f6a4c9519ee2be
    --- /dev/null
    +++ b/lib/R2.txt
    @@ -0,0 +1 @@
    +Code of R2
    diff --git a/tests/R2.txt b/tests/R2.txt
    new file mode 100644
    index 0000000000000000000000000000000000000000..712cbc2ec9228a3325023081bd9395349149537f
    --- /dev/null
    +++ b/tests/R2.txt
    @@ -0,0 +1 @@
    +Test of R2
  signs:
  - lib/AGENT.md
  turns:
  - say: |
      Last words on R2.
      A warning about R2.
- item: R3
  patch: |
    diff --git a/lib/R3.txt b/lib/R3.txt
    new file mode 100644
    index 0000000000000000000000000000000000000000..8711bc9b019cbc760548b2ba945dbf816f602cdd
    --- /dev/null
    +++ b/lib/R3.txt
    @@ -0,0 +1 @@
    +Code of R3
    diff --git a/tests/R3.txt b/tests/R3.txt
    new file mode 100644
    index 0000000000000000000000000000000000000000..87d45119ce0632d30d4ea8763e05d6c7a1aaab99
    --- /dev/null
    +++ b/tests/R3.txt
    @@ -0,0 +1 @@
    +Test of R3
  signs:
  - lib/AGENT.md
  turns:
  - say: |
      Last words on R3.
      A warning about R3.
- item: R4
  patch: "diff --git a/fix_plan.md b/fix_plan.md\nindex 37aba89711b18698b2893e479fed1d6b4154d1c1..5b53827007e425d9d799877b20bd2951d623a339\
    \ 100644\n--- a/fix_plan.md\n+++ b/fix_plan.md\n@@ -7,5 +7,6 @@\n - [x] R3: Build\
    \ three\n   - spec: specs/app.md#three\n - [ ] R4: Build four\n+  - blocked: Which\
    \ colour?\n   - spec: specs/app.md#four\n \ndiff --git a/lib/R4.txt b/lib/R4.txt\n\
    new file mode 100644\nindex 0000000000000000000000000000000000000000..85a86c8b5b1784f90550b62412c91980a4ffb2f5\n\
    --- /dev/null\n+++ b/lib/R4.txt\n@@ -0,0 +1 @@\n+Half of R4\ndiff --git a/specs/app.md\
    \ b/specs/app.md\nindex e0e09fda56f918d5d4f6310e51c6255e42ccd891..30869c2ce52036b284f165654ab668733ea8263b\
    \ 100644\n--- a/specs/app.md\n+++ b/specs/app.md\n@@ -14,3 +14,4 @@ Rule three.\n\
    \ \n Rule four.\n \n+A proposal.\n"
  signs:
  - lib/AGENT.md
  turns:
  - say: |
      Last words on R4.
      A warning about R4.
- mode: plan
  signs:
  - lib/AGENT.md
  turns:
  - say: |
      <promise>COMPLETE</promise>
