# The scripted agent of the pinned projects. What it does depends only on its prompt, mode, item and attempt.
prompt=$(cat) item=$RALPHKIT_ITEM
sleep "${DAWDLE:-0}"
case $RALPHKIT_MODE:$item:$RALPHKIT_ATTEMPT in
plan:*)
    for file in specs/*.md; do
        for word in $(sed -n 's/^Rule \([a-z]*\)\..*/\1/p' "$file"); do
            [[ $word != "${FAILS_AT:-}" || $prompt != *"Rule $word."* ]] || exit 1
            [[ $prompt = *"Rule $word."* ]] && ! grep -qs "#$word\$" fix_plan.md &&
                printf -- '- [ ] Build %s\n  - spec: %s#%s\n' "$word" "$file" "$word" >> fix_plan.md
        done
    done
    echo '<promise>COMPLETE</promise>' ;;
oracle:*) echo 'Advice of the oracle.' ;;
spec::1) echo 'What should be counted?' ;;
spec:*)
    [ -e specs/statistics.md ] || echo '# Statistics' > specs/statistics.md
    echo "Turn $RALPHKIT_ATTEMPT." >> specs/statistics.md
    echo 'I wrote a draft.' ;;
build:R5:1 | build:R6:[123])
    echo "BUG in $item" > "lib/$item.txt"
    echo "Last words on $item." ;;
*)
    if [[ $item = R4 && $prompt != *Blue.* ]]; then
        echo 'Half of R4' > lib/R4.txt
        echo 'A proposal.' >> specs/app.md
        awk '{ print } /^- \[ \] R4/ { print "  - blocked: Which colour?" }' fix_plan.md > plan && mv plan fix_plan.md
    else
        mkdir -p lib tests
        echo "Code of $item" > "lib/$item.txt"
        echo "Test of $item" > "tests/$item.txt"
    fi
    echo "Last words on $item."
    echo "A warning about $item." >&2 ;;
esac
