#!/usr/bin/env bash
# Replaces pre-receive and post-receive. Gitea's own hook starts the gitea binary only to send the refs to the server,
# which does all the work. This script sends them without a subprocess. If the request fails or the push is rejected,
# it runs Gitea's own hook, so that the client gets Gitea's error message.
[ "$GITEA_INTERNAL_PUSH" = true ] && exit 0
export LC_ALL=C # ${#body} counts bytes
hook=${0##*/} lines= olds= news= refs=
while read -r old new ref; do
	# post-receive cannot reject a push, and has no effect on claim refs.
	case $hook:$ref in post-receive:refs/drover/*) continue ;; esac
	lines+="$old $new $ref"$'\n'
	olds+=",\"$old\"" news+=",\"$new\"" refs+=",\"$ref\""
done
[ -z "$refs" ] && exit 0
body="{
	\"OldCommitIDs\": [${olds#,}], \"NewCommitIDs\": [${news#,}], \"RefFullNames\": [${refs#,}],
	\"UserID\": $GITEA_PUSHER_ID, \"UserName\": \"$GITEA_PUSHER_NAME\",
	\"PullRequestID\": ${GITEA_PR_ID:-0}, \"PushTrigger\": \"$GITEA_PUSH_TRIGGER\",
	\"GitObjectDirectory\": \"$GIT_OBJECT_DIRECTORY\", \"GitQuarantinePath\": \"$GIT_QUARANTINE_PATH\",
	\"GitAlternativeObjectDirectories\": \"$GIT_ALTERNATE_OBJECT_DIRECTORIES\"
}"
{
	printf '%s\r\n' "POST /api/internal/hook/$hook/$GITEA_REPO_USER_NAME/$GITEA_REPO_NAME HTTP/1.0" \
		'X-Gitea-Internal-Auth: Bearer {token}' 'Content-Type: application/json' "Content-Length: ${#body}" '' >&3
	printf %s "$body" >&3
	read -r -d '' _ status _ <&3 # reads until the server closes the connection
} 3<>/dev/tcp/{address}
[ "$status" = 200 ] || printf %s "$lines" | "$0.d/gitea"
