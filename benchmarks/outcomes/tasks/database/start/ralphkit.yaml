gates:
  - name: tests
    run: python3 "$RALPHKIT_REPORTERS/unittests.py" -m unittest
    only: >-
      python3 "$RALPHKIT_REPORTERS/unittests.py" -m unittest {files}
