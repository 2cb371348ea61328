package event

import (
	"bytes"
	"errors"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestSink_BindsValuesToPlaceholders(t *testing.T) {
	var actual Event
	Sink(func(e Event) { actual = e }).Warn(ChecksFlaky, "7", "{failure} on {commit:.4s} after {count}", errors.New("{count} 100%"), "0123456789", 2)

	if expected := "{count} 100% on 0123 after 2"; actual.Text != expected || actual.At.IsZero() {
		t.Errorf("got %q at %v, expected %q", actual.Text, actual.At, expected)
	}
	var line strings.Builder
	actual.At = time.Time{}
	if err := slog.NewJSONHandler(&line, nil).Handle(t.Context(), actual.ToRecord()); err != nil {
		t.Fatal(err)
	}
	expected := `{"level":"WARN","msg":"{count} 100% on 0123 after 2","kind":"checks.flaky","job":7,"failure":"{count} 100%","commit":"0123456789","count":2}` + "\n"
	if line.String() != expected {
		t.Errorf("got %s, expected %s", line.String(), expected)
	}
}

// TestTemplates_HaveOnePlaceholderPerValue does for the templates of all packages what `go vet` does for Printf.
func TestTemplates_HaveOnePlaceholderPerValue(t *testing.T) {
	paths, _ := filepath.Glob("../*/*.go")
	files, templateCount := token.NewFileSet(), 0
	for _, path := range paths {
		source, err := os.ReadFile(path)
		if err != nil || !bytes.Contains(source, []byte("(event.")) {
			continue
		}
		file, err := parser.ParseFile(files, path, source, parser.SkipObjectResolution)
		if err != nil {
			t.Fatal(err)
		}
		for node := range ast.Preorder(file) {
			call, isCall := node.(*ast.CallExpr)
			if !isCall || len(call.Args) < 3 || !strings.HasPrefix(types.ExprString(call.Args[0]), "event.") {
				continue
			}
			if template, isLiteral := call.Args[2].(*ast.BasicLit); isLiteral {
				templateCount++
				placeholders := placeholderPattern().FindAllString(template.Value, -1)
				isReserved := func(p string) bool {
					return slices.Contains([]string{"{time}", "{level}", "{msg}", "{kind}", "{job}"}, p)
				}
				if len(placeholders) != len(call.Args)-3 || slices.ContainsFunc(placeholders, isReserved) {
					t.Errorf("%s: got the placeholders %q for %d values", files.Position(call.Pos()), placeholders, len(call.Args)-3)
				}
			}
		}
	}
	if templateCount == 0 {
		t.Error("found no template")
	}
}
