# A scripted agent. An item's code is a file of its own, and a line in a file that it shares with others.
title=$(grep -m1 "$RALPHKIT_ITEM:" fix_plan.md)
cat > /dev/null
if [ "$RALPHKIT_MODE" != build ]; then
    echo '<promise>COMPLETE</promise>'
    exit
fi
echo >> "$HOME/sessions/$RALPHKIT_ITEM"
session=$(wc -c < "$HOME/sessions/$RALPHKIT_ITEM")
RANDOM=$((SEED + ${RALPHKIT_ITEM#R} * 100 + session))
: $RANDOM $RANDOM
mkdir -p items needs repairs
sleep 0.$((RANDOM % 2))5

if [[ $title == *Repair* ]]; then
    rm -f needs/*
    for id in $(sed -n 's/^uses //p' parts/*); do [ -e "items/$id" ] || echo "$id is restored" > "items/$id"; done
    echo "$RALPHKIT_ITEM in session $session" >> "repairs/$RALPHKIT_ITEM"
    exit
fi
echo "$RALPHKIT_ITEM in session $session" >> "items/$RALPHKIT_ITEM"
case $((RANDOM % 20)) in
    0) echo 'API error: connection reset' >&2; exit 1 ;;
    1) touch needs/cache ;;
esac
part=parts/$((${RALPHKIT_ITEM#R} % 4))
grep -qx "uses $RALPHKIT_ITEM" "$part" || echo "uses $RALPHKIT_ITEM" >> "$part"
