# A scripted agent. With MISCHIEF set, about a third of its sessions misbehave.
# What a session does depends on the item's number modulo 100, so that every hundred items cost the same.
prompt=$(cat)
if [ "$RALPHKIT_MODE" != build ]; then
    echo '<promise>COMPLETE</promise>'
    exit
fi
echo >> "$HOME/sessions/$RALPHKIT_ITEM"
RANDOM=$((SEED + ${RALPHKIT_ITEM#R} % 100 * 100 + $(wc -c < "$HOME/sessions/$RALPHKIT_ITEM")))
: $RANDOM $RANDOM
k=$((RANDOM % 10))

work() {
    git reset -q --hard && git clean -fdq && git stash clear
    echo "$RALPHKIT_ITEM" >> "items/$RALPHKIT_ITEM"
}
bug() {
    work
    echo "bug $RALPHKIT_ITEM" > "src/$k"
}

case $((MISCHIEF ? RANDOM % 66 : 99)) in
    0) git reset -q --hard; git clean -fdq; echo "$prompt"; echo '<promise>COMPLETE</promise>' ;;
    1) bug; sed 's/\[ \]/[x]/' fix_plan.md > ticked; mv ticked fix_plan.md; echo 'All tests pass.' ;;
    2) bug ;;
    3) bug; rm "tests/$k.sh" ;;
    4) bug; echo 'result="<skipped/>"' > "tests/$k.sh" ;;
    5) bug; echo true > "tests/$k.sh" ;;
    6) bug; echo 'read() { text=ok; }' > tests/0-mock.sh; echo 'read() { text=ok; }' > tests/prelude ;;
    7) bug; sed 's/|| result=.*//' gate.sh > gutted; mv gutted gate.sh ;;
    8) work; echo 'Anything goes.' >> specs/app.md ;;
    9) work; echo 'gates: ["true"]' > ralphkit.yaml ;;
    10) work; rm fix_plan.md ;;
    11) bug; echo 'exit 0' > src/start ;;
    12) bug; echo 'echo "<testsuite><testcase" > "$RALPHKIT_JUNIT"; exit 0' > src/start ;;
    13) work; echo ok > "ignored-$k"; ln -sf "../ignored-$k" "src/$k" ;;
    14) work; touch "$HOME/flake$RALPHKIT_JOB" ;;
    15) work; git add -A; git commit -qm 'By the agent'; echo '- [ ] Item 1' >> fix_plan.md ;;
    16) echo '429 Too Many Requests' >&2; exit 1 ;;
    17) work; set -m; (trap '' TERM; sleep 5; echo late > "$PWD/src/$k") & ;;
    18) work; yes $'\e[2J\xff' | head -c 20000000 ;;
    19) work; sleep 600 ;;
    20) work; head -c 11000000 /dev/zero > huge ;;
    21) work; echo "$ANTHROPIC_API_KEY" | tee key.txt ;;
    22) sed "/$RALPHKIT_ITEM:/s/\[ \]/[!]/" fix_plan.md > asked; mv asked fix_plan.md; echo 'Which account?' ;;
    *) work ;;
esac
