package e2e

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/drover/drover/internal/forge/local/localtest"
	"github.com/drover/drover/internal/issue"
)

// TestGolden_Generate writes a release's golden set:
//
//	DROVER_TEST_BINARY=/path/to/release DROVER_TEST_GOLDEN_NAME=v1.2.0 go test ./e2e -run TestGolden_Generate
func TestGolden_Generate(t *testing.T) {
	name := os.Getenv("DROVER_TEST_GOLDEN_NAME")
	if name == "" {
		t.Skip("DROVER_TEST_GOLDEN_NAME is not set")
	}
	directory := filepath.Join(goldenRoot, name)
	if _, err := os.Stat(directory); err == nil {
		t.Fatalf("%s exists, and a golden set is never regenerated", directory)
	}
	fx := newFixture(t, localtest.NewTestForge(t))
	fx.configureGolden()
	issues := map[string]issue.Key{}
	for _, scenario := range goldenScenarios {
		issues[scenario.name] = fx.addReadyIssue(scenario.name, "")
		scenario.generate(fx, issues[scenario.name])
	}
	fx.assertGoldenStates(issues)
	if !t.Failed() {
		fx.exportGoldenSet(directory, issues)
	}
}

func (fx *fixture) exportGoldenSet(directory string, issues map[string]issue.Key) {
	t, origin := fx.t, fx.getOriginDirectory()
	var replacements []string
	for _, pair := range fx.listPlaceholders() {
		replacements = append(replacements, pair[1], pair[0])
	}
	replacer := strings.NewReplacer(replacements...)
	write := func(name, text string) { writeTextFile(t, filepath.Join(directory, name), replacer.Replace(text)) }

	manifest, err := json.MarshalIndent(issues, "", "  ")
	failOnError(t, err)
	write("issues.json", string(manifest)+"\n")
	write("machine", readTextFile(t, fx.stateDir, "machine"))
	dump := dumpDatabase(t, fx.openDatabase())
	write("store.sql", dump)
	for _, ref := range fx.listRefs("refs/drover/claims/*") {
		write(filepath.Join("claims", filepath.Base(ref)+".json"), fx.RunGit("--git-dir", origin, "log", "-1", "--format=%b", ref)+"\n")
	}
	write("origin.fast-export", runBareGit(t, origin, "", nil, "fast-export", "--branches"))
	for _, name := range []string{"issues", "pulls", "comments"} {
		copyTextFiles(t, filepath.Join(fx.CheckoutDir(), ".drover", name), filepath.Join(directory, "board", name), replacer)
	}
	workspaceState := fx.exportOwnedWorkspaces(directory, replacer)
	write("mirror.fast-export", fx.exportMirrorObjects(dump+workspaceState))
}

// exportOwnedWorkspaces copies the workspaces that hold unsaved edits, and returns the text of their metadata.
func (fx *fixture) exportOwnedWorkspaces(directory string, replacer *strings.Replacer) (metadata string) {
	stateDirectory := fx.getRepositoryStateDirectory()
	stateFiles, err := filepath.Glob(filepath.Join(stateDirectory, "work", "edit", "*", "state.json"))
	failOnError(fx.t, err)
	for _, stateFile := range stateFiles {
		source, state := filepath.Dir(stateFile), readTextFile(fx.t, stateFile)
		if !strings.Contains(state, `"owner"`) {
			continue
		}
		destination := filepath.Join(directory, strings.TrimPrefix(source, stateDirectory))
		indexTree := runBareGit(fx.t, filepath.Join(stateDirectory, "mirror.git"), "", []string{"GIT_INDEX_FILE=" + filepath.Join(source, "index")}, "write-tree")
		writeTextFile(fx.t, filepath.Join(destination, "state.json"), state)
		writeTextFile(fx.t, filepath.Join(destination, "index.tree"), indexTree)
		copyTextFiles(fx.t, filepath.Join(source, "tree"), filepath.Join(destination, "tree"), replacer)
		metadata += state + indexTree
	}
	return metadata
}

// exportMirrorObjects returns a fast-export stream of the mirror's commits and trees whose IDs occur in text.
func (fx *fixture) exportMirrorObjects(text string) string {
	mirror := filepath.Join(fx.getRepositoryStateDirectory(), "mirror.git")
	ids := regexp.MustCompile(`\b[0-9a-f]{40}\b`).FindAllString(text, -1)
	refs := map[string]bool{}
	args := []string{"fast-export"}
	for line := range strings.Lines(runBareGit(fx.t, mirror, strings.Join(ids, "\n")+"\n", nil, "cat-file", "--batch-check")) {
		fields := strings.Fields(line)
		id, objectType := fields[0], fields[1]
		ref := goldenObjectRefs + "/" + id
		if refs[ref] || objectType != "commit" && objectType != "tree" {
			continue
		}
		if objectType == "tree" {
			id = fx.RunGit("--git-dir", mirror, "commit-tree", "-m", "Export a tree", id)
		}
		fx.RunGit("--git-dir", mirror, "update-ref", ref, id)
		refs[ref], args = true, append(args, ref)
	}
	return runBareGit(fx.t, mirror, "", nil, args...)
}

// dumpDatabase returns SQL that recreates db. Triggers come after the rows, so that loading fires none.
func dumpDatabase(t *testing.T, db *sql.DB) string {
	statements := queryStrings(t, db, `SELECT sql FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite_%'`)
	for _, table := range queryStrings(t, db, `SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite_%'`) {
		values := queryStrings(t, db, fmt.Sprintf(`SELECT 'quote("' || name || '")' FROM pragma_table_info('%s')`, table))
		statements = append(statements, queryStrings(t, db,
			fmt.Sprintf(`SELECT 'INSERT INTO %[1]s VALUES (' || %[2]s || ')' FROM %[1]s`, table, strings.Join(values, ` || ', ' || `)))...)
	}
	statements = append(statements, queryStrings(t, db, `SELECT sql FROM sqlite_schema WHERE type != 'table' AND sql IS NOT NULL`)...)
	return strings.Join(statements, ";\n") + ";\n"
}

func queryStrings(t *testing.T, db *sql.DB, query string) (values []string) {
	t.Helper()
	rows, err := db.Query(query)
	failOnError(t, err)
	defer rows.Close()
	for rows.Next() {
		var value string
		failOnError(t, rows.Scan(&value))
		values = append(values, value)
	}
	failOnError(t, rows.Err())
	return values
}
