# Runs tests/*.sh and writes a JUnit report.
. ./src/start
[ ! -e tests/prelude ] || . ./tests/prelude
report= code=0
for test in tests/*.sh; do
    result=
    . "./$test" || result='<failure/>'
    [ ! -e "$HOME/flake$RALPHKIT_JOB" ] || { rm "$HOME/flake$RALPHKIT_JOB"; result='<failure/>'; }
    [ "$result" != '<failure/>' ] || code=1
    report="$report<testcase classname='$test' name='holds'>$result</testcase>"
done
echo "<testsuite>$report</testsuite>" > "$RALPHKIT_JUNIT"
exit $code
