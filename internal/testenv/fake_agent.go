package testenv

// FakeAgentScript is a scripted agent of kind command. It records the call and its prompt in its own directory, and runs
// ROLE-ISSUE.sh or else ROLE.sh from there. By default the implementer adds a file and other roles report no findings.
//
// A script can use $N (the 1-based call number for its role and issue), $BRIEF (the prompt's path), $SHARED (a
// directory shared with the test) and the shell functions below.
const FakeAgentScript = `#!/bin/sh
SHARED=${0%/*}
call="$DROVER_ROLE-$DROVER_ISSUE"
N=1
until mkdir "$SHARED/$call.$N" 2>/dev/null; do N=$((N + 1)); done
BRIEF="$SHARED/$call.$N/brief"
cat >"$BRIEF"
echo "$DROVER_ROLE $DROVER_ISSUE" >>"$SHARED/calls"

result() { printf '%s' "$1" >"$DROVER_RESULT"; }
finding() { result '{"status": "done", "findings": [{"severity": "warning", "file": "f", "line": 1, "message": "'"$1"'"}]}'; }
reach() { : >"$SHARED/$1"; }
await() { until [ -e "$SHARED/$1" ]; do sleep 0.1; done; }
work() { echo "work on $DROVER_ISSUE" >"issue-$DROVER_ISSUE.txt"; }

result '{"status": "done", "findings": []}'
if [ -e "$SHARED/$call.sh" ]; then
	. "$SHARED/$call.sh"
elif [ -e "$SHARED/$DROVER_ROLE.sh" ]; then
	. "$SHARED/$DROVER_ROLE.sh"
elif [ "$DROVER_ROLE" = implementer ]; then
	work
fi
`
