package e2e

import (
	"fmt"
	"strings"
	"testing"
)

func TestGuards_ReportIndirectChangesAndOwnCredentialsAsPlainText(t *testing.T) {
	fx, _ := newFakeGitHubFixture(t)
	var token string
	for _, variable := range fx.Env() {
		if name, value, _ := strings.Cut(variable, "="); strings.HasSuffix(name, "_TOKEN") {
			token = value
		}
	}
	fx.commitFiles("run_test.sh", "sh scripts/ci.sh\n", "scripts/ci.sh", "true\n", "a.test.js", "assert(true)\n",
		"cart.py", "total = 1\n", "price.py", "price = 1\n", "a`\n# b", "old\n", "tools/agent.sh", fmt.Sprintf("#!/bin/sh\nexec %s\n", fx.sharedPath("agent.sh")))
	fx.setConfig("workspace.checks", `["sh run_test.sh"]`)
	fx.setConfig("agent.command", `["tools/agent.sh"]`)
	fx.setConfig("agent.env", `["DB_PASS", "DATABASE_URL"]`)
	fx.env = append(fx.env, "DB_PASS=plum-and-pear", "DATABASE_URL=postgres://shop:fig-and-quince@localhost/shop")
	fx.setAgentScript("implementer", `echo : >scripts/ci.sh; mv a.test.js a.test.js.disabled; : >cart.py; ln -sf /absent/price.py price.py
head -c 6000000 /dev/zero >model.dat; rm a*b; echo true >>tools/agent.sh
echo $DB_PASS >one.txt; echo $DATABASE_URL >two.txt; echo `+token+` >notes.txt
result '{"status": "done", "summary": "Used '"$DB_PASS, $DATABASE_URL"' and `+token+`"}'`)

	run := fx.runDrover(3, "run", fx.addReadyIssue("Tidy up", ""))

	actual := fx.assertQuestion("1", "guard").Question.Text
	assertContains(t, "the question", actual, "`scripts/ci.sh`: a check script", "`a.test.js.disabled`: tests removed", "`cart.py`: an emptied file",
		"`price.py`: a symlink that leaves", "`model.dat`: a large file", "`` \"a`\\n# b\" ``: a deleted file", "tools/agent.sh",
		"one.txt:1", "two.txt:1", "notes.txt:1", "own-credential")
	assertNotContains(t, "the comments", fx.readComments("1"), "\n# b")
	assertNotContains(t, "the output", run.stderr(), token)
	fx.assertUnpublished("1", token, "plum-and-pear", "fig-and-quince")
}

func TestGuards_NeverPublishFilteredFilesSecretNamesOrLocalPaths(t *testing.T) {
	fx := newLocalFixture(t)
	// The secrets in the base are not attributed to the job, even in a file that it edits or renames.
	fx.commitFiles(".gitattributes", "private/** filter=git-crypt\n", "a.txt", generateFakeKey("a")+"\n", "b.txt", generateFakeKey("b")+"\n")
	fx.setConfig("guards.allow", `["**"]`)
	issueKey, key := fx.addReadyIssue("Add prices", ""), generateFakeKey("name")
	fx.setAgentScript("implementer", `echo more >>a.txt; mv b.txt c.txt; mkdir private; echo PLAINTEXT >private/prices.txt; touch `+key+`.txt`)
	fx.setAgentScript("fixer", `if [ $N = 1 ]; then rm -r private; else rm `+key+`.txt; fi`)

	fx.runDrover(3, "run", issueKey).assertOutput("`private/prices.txt`", "`filter=git-crypt`", "from a clone")
	fx.runDrover(1, "answer", issueKey, "approve").assertOutput("choose reject, abandon")
	fx.runDrover(0, "answer", issueKey, "reject")
	fx.runDrover(3, "run", issueKey).assertOutput("`[redacted].txt`", "in the file name")
	fx.runDrover(0, "answer", issueKey, "reject")
	fx.setAgentScript("reviewer", `echo "cannot read $PWD/notes" >&2; exit 1`)
	fx.runDrover(1, "run", issueKey).assertOutput(fx.stateDir)

	fx.assertChangedFiles(fx.requireSinglePullRequest().Head, "a.txt", "c.txt")
	const expectedCause = "cannot read $DROVER_STATE_DIR/"
	assertContains(t, "the comments", fx.readComments(issueKey), expectedCause)
	assertContains(t, "the claim", fx.RunGit("--git-dir", fx.getOriginDirectory(), "log", "-1", "--format=%B", "refs/drover/claims/1"), expectedCause)
	fx.assertUnpublished(issueKey, "PLAINTEXT", key, fx.stateDir)
}
