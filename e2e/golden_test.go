package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/issue"
)

func TestGolden_ResumesWithoutRepeatingCallsOrComments(t *testing.T) {
	t.Parallel()
	releases, err := os.ReadDir(goldenRoot)
	if err != nil || len(releases) == 0 {
		t.Fatalf("no golden set in %s: %v", goldenRoot, err)
	}
	for _, release := range releases {
		t.Run(release.Name(), func(t *testing.T) {
			fx := newLocalFixture(t)
			fx.configureGolden()
			issues := fx.importGoldenSet(filepath.Join(goldenRoot, release.Name()))
			fx.assertGoldenStates(issues)
			commentsBefore := fx.listCommentFiles()
			scenarios := slices.DeleteFunc(slices.Clone(goldenScenarios), func(s goldenScenario) bool { return issues[s.name] == "" || s.expectedState == "" })

			calledRoles := fx.resumeGoldenScenarios(scenarios, issues)

			statuses := fx.listJobStatuses()
			for _, scenario := range scenarios {
				key := issues[scenario.name]
				fx.assertGoldenOutcome(scenario, statuses[key], calledRoles[key])
				delete(calledRoles, key)
			}
			if len(calledRoles) > 0 {
				t.Errorf("calls for other issues: got %v, expected none", calledRoles)
			}
			if actual := fx.listCommentFiles(); !slices.Equal(actual, commentsBefore) {
				t.Errorf("comments: got %q, expected %q", actual, commentsBefore)
			}
		})
	}
}

// resumeGoldenScenarios answers and resumes the scenarios' jobs, and returns the called roles by issue. One cycle, which
// also visits the ended jobs, resumes all that need no `drover run`.
func (fx *fixture) resumeGoldenScenarios(scenarios []goldenScenario, issues map[string]issue.Key) map[issue.Key][]string {
	calledRoles, callCount := map[issue.Key][]string{}, 0
	for _, scenario := range scenarios {
		key := issues[scenario.name]
		fx.setAgentScriptForIssue("fixer", key, scenario.fixerScript)
		if scenario.answer != nil {
			fx.runDrover(0, append([]any{"answer", key}, scenario.answer...)...)
		}
		if scenario.usesRun {
			fx.startDrover("run", key).wait()
			for _, call := range fx.listAllCalls()[callCount:] {
				calledRoles[key] = append(calledRoles[key], call.role)
				callCount++
			}
		}
	}
	fx.RemoveLabel(issues["plan"], planLabel) // otherwise the cycle would open the plan's next part
	fx.startDrover("pickup").wait()
	for _, call := range fx.listAllCalls()[callCount:] {
		calledRoles[call.issue] = append(calledRoles[call.issue], call.role)
	}
	return calledRoles
}

func (fx *fixture) assertGoldenOutcome(scenario goldenScenario, status jobStatus, calledRoles []string) {
	t := fx.t
	if status.State != scenario.expectedState {
		t.Errorf("%s: got the state %q, expected %q", scenario.name, status.State, scenario.expectedState)
		return
	}
	if actual := strings.Join(slices.Sorted(slices.Values(calledRoles)), " "); actual != scenario.expectedRoles {
		t.Errorf("%s: got calls of %q, expected %q", scenario.name, actual, scenario.expectedRoles)
	}
	if status.State != "in-review" {
		return
	}
	changedFiles := strings.Fields(fx.RunGit("--git-dir", fx.getOriginDirectory(), "diff", "--name-only", "main..."+status.Branch))
	if len(changedFiles) == 0 || scenario.expectedFile != "" && !slices.Contains(changedFiles, scenario.expectedFile) || slices.Contains(changedFiles, "tax.txt") {
		t.Errorf("%s: got the changed files %q, expected at least one, including %q and excluding the base's tax.txt", scenario.name, changedFiles, scenario.expectedFile)
	}
}

// assertGoldenStates compares `status` with the state of each scenario in issues.
func (fx *fixture) assertGoldenStates(issues map[string]issue.Key) {
	actual := map[issue.Key]string{}
	for _, job := range fx.listJobStatuses() {
		actual[job.Issue] = job.State
		if job.Question != nil {
			actual[job.Issue] += " " + job.Question.Kind
		}
	}
	for _, scenario := range goldenScenarios {
		if key, ok := issues[scenario.name]; ok && actual[key] != scenario.state {
			fx.t.Errorf("%s: state = %q, expected %q", scenario.name, actual[key], scenario.state)
		}
	}
}

func (fx *fixture) listCommentFiles() []string {
	paths, err := filepath.Glob(filepath.Join(fx.CheckoutDir(), ".drover", "comments", "*", "*.md"))
	failOnError(fx.t, err)
	return paths
}

// importGoldenSet replaces the fixture's remote, board and state with the golden set in directory, and returns each
// scenario's issue.
func (fx *fixture) importGoldenSet(directory string) (issues map[string]issue.Key) {
	t, origin, stateDirectory := fx.t, fx.getOriginDirectory(), fx.getRepositoryStateDirectory()
	failOnError(t, json.Unmarshal([]byte(readTextFile(t, directory, "issues.json")), &issues))
	writeTextFile(t, filepath.Join(fx.stateDir, "machine"), readTextFile(t, directory, "machine"))
	var replacements []string
	for _, pair := range fx.listPlaceholders() {
		replacements = append(replacements, pair[:]...)
	}
	replacer := strings.NewReplacer(replacements...)

	copyTextFiles(t, filepath.Join(directory, "board"), filepath.Join(fx.CheckoutDir(), ".drover"), replacer)
	runBareGit(t, origin, readTextFile(t, directory, "origin.fast-export"), nil, "fast-import", "--force")
	claimFiles, err := os.ReadDir(filepath.Join(directory, "claims"))
	failOnError(t, err)
	emptyTree := fx.RunGit("--git-dir", origin, "mktree")
	for _, file := range claimFiles {
		claim := replacer.Replace(readTextFile(t, directory, "claims", file.Name()))
		commit := fx.RunGit("--git-dir", origin, "commit-tree", "-m", "drover record [skip ci]", "-m", claim, emptyTree)
		fx.RunGit("--git-dir", origin, "update-ref", "refs/drover/claims/"+strings.TrimSuffix(file.Name(), ".json"), commit)
	}

	mirror := filepath.Join(stateDirectory, "mirror.git")
	fx.RunGit("init", "--quiet", "--bare", "--template=", mirror)
	runBareGit(t, mirror, readTextFile(t, directory, "mirror.fast-export"), nil, "fast-import")
	failOnError(t, os.RemoveAll(filepath.Join(mirror, goldenObjectRefs)))
	db := fx.openDatabase()
	fx.executeSQL(db, "BEGIN;\n"+replacer.Replace(readTextFile(t, directory, "store.sql"))+"COMMIT;")
	failOnError(t, db.Close())

	copyTextFiles(t, filepath.Join(directory, "work"), filepath.Join(stateDirectory, "work"), replacer)
	indexTreeFiles, err := filepath.Glob(filepath.Join(stateDirectory, "work", "edit", "*", "index.tree"))
	failOnError(t, err)
	for _, path := range indexTreeFiles {
		runBareGit(t, mirror, "", []string{"GIT_INDEX_FILE=" + strings.TrimSuffix(path, ".tree")}, "read-tree", strings.TrimSpace(readTextFile(t, path)))
		failOnError(t, os.Remove(path))
	}
	return issues
}
