package claim

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/drover/drover/internal/store"
)

// goldenSetsGlob matches the directories that earlier releases wrote. e2e/golden_files_test.go describes them.
const goldenSetsGlob = "../../e2e/testdata/golden/*"

func TestGolden_ClaimsRoundTripWithoutLoss(t *testing.T) {
	for path, expected := range readGoldenFiles(t, "claims/*.json") {
		claim := decodeClaim(refPrefix+strings.TrimSuffix(filepath.Base(path), ".json"), "", expected)
		if claim.Err != nil {
			t.Fatalf("%s: %v", path, claim.Err)
		}
		actual, err := claim.encode()
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		assertFieldsPreserved(t, path, expected, actual)
	}
}

func TestGolden_StoredRecordsRoundTripWithoutLoss(t *testing.T) {
	for path, dump := range readGoldenFiles(t, "store.sql") {
		directory := t.TempDir()
		db, err := sql.Open("sqlite", filepath.Join(directory, "drover.db"))
		if err != nil {
			t.Fatal(err)
		}
		defer db.Close()
		if _, err := db.Exec("BEGIN;\n" + dump + "COMMIT;"); err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		expected := selectRecords(t, db)

		migrated, err := store.Open(t.Context(), directory)
		if err != nil {
			t.Fatalf("%s: %v", path, err)
		}
		defer migrated.Close()
		records, err := migrated.ListJobs()
		if err != nil || len(records) == 0 {
			t.Fatalf("%s: read %d records: %v", path, len(records), err)
		}
		if _, err := db.Exec(`DELETE FROM jobs`); err != nil {
			t.Fatal(err)
		}
		for _, record := range records {
			if err := migrated.SaveJob(record); err != nil {
				t.Fatal(err)
			}
		}

		assertFieldsPreserved(t, path, expected, selectRecords(t, db))
	}
}

// readGoldenFiles returns the content, by path, of the files that match pattern in any golden set.
func readGoldenFiles(t *testing.T, pattern string) map[string]string {
	paths, err := filepath.Glob(filepath.Join(goldenSetsGlob, pattern))
	if err != nil || len(paths) == 0 {
		t.Fatalf("no golden file matches %s: %v", pattern, err)
	}
	contents := map[string]string{}
	for _, path := range paths {
		data, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		contents[path] = string(data)
	}
	return contents
}

// selectRecords returns a JSON object of all records, keyed by issue.
func selectRecords(t *testing.T, db *sql.DB) (records string) {
	if err := db.QueryRow(`SELECT json_group_object(CAST(issue AS TEXT), json(record)) FROM jobs`).Scan(&records); err != nil {
		t.Fatal(err)
	}
	return records
}

var (
	fieldNamePattern = regexp.MustCompile(`\.[a-z_]+`)
	// convertedFieldPattern matches the fields of version 1 whose values the migration converts. Package job tests those.
	convertedFieldPattern = regexp.MustCompile(`\.(version|cut\.only|parent\.trouble)$`)
)

// assertFieldsPreserved requires that actualJSON has every value of expectedJSON at the same depth and array indexes. It
// ignores the names of fields, so that it does not depend on the migration's table of names.
func assertFieldsPreserved(t *testing.T, name, expectedJSON, actualJSON string) {
	t.Helper()
	formatEntry := func(path string, value any) string {
		return fmt.Sprintf("%s=%#v", fieldNamePattern.ReplaceAllString(path, "."), value)
	}
	counts := map[string]int{}
	for path, value := range flattenJSON(t, actualJSON) {
		counts[formatEntry(path, value)]++
	}
	for path, expected := range flattenJSON(t, expectedJSON) {
		if convertedFieldPattern.MatchString(path) {
			continue
		}
		if counts[formatEntry(path, expected)]--; counts[formatEntry(path, expected)] < 0 {
			t.Errorf("%s: lost %s = %v", name, path, expected)
		}
	}
}

// flattenJSON maps the path of each value in text to that value. An object maps to "object", and an array to its length.
func flattenJSON(t *testing.T, text string) map[string]any {
	var root any
	if err := json.Unmarshal([]byte(text), &root); err != nil {
		t.Fatal(err)
	}
	values := map[string]any{}
	var visit func(path string, node any)
	visit = func(path string, node any) {
		switch node := node.(type) {
		case map[string]any:
			values[path] = "object"
			for key, child := range node {
				visit(path+"."+key, child)
			}
		case []any:
			values[path] = len(node)
			for index, child := range node {
				visit(fmt.Sprintf("%s[%d]", path, index), child)
			}
		default:
			values[path] = node
		}
	}
	visit("$", root)
	return values
}
