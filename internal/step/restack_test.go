package step_test

import (
	"flag"
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"pgregory.net/rapid"

	"github.com/drover/drover/internal/commitmsg"
	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/git/gittest"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/scan"
	"github.com/drover/drover/internal/secret"
	"github.com/drover/drover/internal/step"
)

// repository is a mirror with an Executor for it.
type repository struct {
	*gittest.Repository
	t        testing.TB
	executor *step.Executor
}

type files = gittest.Files

func newRepository(t testing.TB) *repository {
	repo, secrets := gittest.NewRepository(t), secret.NewFinder()
	return &repository{repo, t, step.NewExecutor(step.Dependencies{
		Messages: &commitmsg.Composer{Git: repo.Mirror, Settings: config.Commit{Convention: config.ConventionNone}, Filter: sanitize.NewFilter(secrets)},
		Git:      repo.Mirror, Scanner: &scan.Scanner{Git: repo.Mirror, Secrets: secrets}, Redactor: sanitize.Redactor{Secrets: secrets}, Events: func(event.Event) {},
	}, nil)}
}

// runRestack runs the Restack step that moves head from baseCommit to onto.
func (r *repository) runRestack(baseCommit, head, onto string, parentMerged bool) job.MergeBaseResult {
	record := &job.Record{Base: "main", Branch: "child", Parent: &job.Parent{Branch: "parent", Merged: parentMerged}}
	record.BaseCommit, record.Head = baseCommit, head
	result, err := r.executor.Execute(r.t.Context(), step.Request{Record: record, Step: job.Step{Kind: job.Restack, SourceCommit: onto}})
	if err != nil {
		r.t.Fatal(err)
	}
	merged := result.(job.MergeBaseResult)
	if merged.Head != "" {
		if actual := r.RunGit("", "log", "-1", "--format=%(trailers)", merged.Head); actual != "Generated-by: drover" {
			r.t.Errorf("trailers of the merge = %q, expected drover's", actual)
		}
	}
	return merged
}

// edit replaces one line of a file, creating the file if necessary, or deletes the file.
type edit struct {
	Path   string
	Line   int
	Value  int
	Delete bool
}

// editGenerator restricts edits to three non-adjacent lines, so that parts often edit the same line.
var editGenerator = rapid.Custom(func(t *rapid.T) edit {
	return edit{
		Path:   rapid.SampledFrom([]string{"a", "b", "dir/c"}).Draw(t, "path"),
		Line:   4 * rapid.IntRange(0, 2).Draw(t, "line"),
		Value:  rapid.IntRange(0, 9).Draw(t, "value"),
		Delete: rapid.IntRange(0, 3).Draw(t, "kind") == 1,
	}
})

func (e edit) conflictsWith(other edit) bool {
	return e.Path == other.Path && (e.Line == other.Line || e.Delete || other.Delete)
}

// applyEdits returns a copy of f with all edits applied.
func applyEdits(f files, all ...edit) files {
	f = maps.Clone(f)
	for _, e := range all {
		if f[e.Path] == "" {
			for line := range 9 {
				f[e.Path] += fmt.Sprintln("line", line, "of", e.Path)
			}
		}
		lines := strings.SplitAfter(f[e.Path], "\n")
		lines[e.Line] = fmt.Sprintln(e.Path, "at", e.Line, "is", e.Value)
		f[e.Path] = strings.Join(lines, "")
		if e.Delete {
			f[e.Path] = ""
		}
	}
	return f
}

type part struct {
	baseCommit, head string
	edits            []edit
}

// restackPart restacks p and asserts that the result is a conflict-free merge commit of p.head and onto.
func (r *repository) restackPart(t *rapid.T, p *part, onto string, parentMerged bool) {
	if onto == p.baseCommit {
		return
	}
	moved := r.runRestack(p.baseCommit, p.head, onto, parentMerged)
	if moved.Head == "" {
		t.Fatalf("conflicts in %q", moved.Conflicts.Files)
	}
	if parents := r.RunGit("", "rev-parse", moved.Head+"^@"); parents != p.head+"\n"+onto {
		t.Fatalf("the move has the parents %q, want %s and %s", parents, p.head, onto)
	}
	p.baseCommit, p.head = onto, moved.Head
}

func seedRapid(t *testing.T) {
	// Flags such as -rapid.checks=1000 -rapid.seed=7 explore further.
	settings := map[string]string{"rapid.seed": "1", "rapid.checks": "20", "rapid.nofailfile": "true"}
	flag.Visit(func(setFlag *flag.Flag) { delete(settings, setFlag.Name) })
	for name, value := range settings {
		if err := flag.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
}

func TestRestack_MergedStackEqualsPartsAppliedInOrder(t *testing.T) {
	seedRapid(t)
	r := newRepository(t)
	initial := applyEdits(files{"README": "shop\n"}, edit{Path: "a"})
	root := r.CommitFiles("", initial)

	rapid.Check(t, func(t *rapid.T) {
		base, expected := root, maps.Clone(initial)
		var stack []*part
		top, topFiles := base, initial
		for _, partEdits := range rapid.SliceOfN(rapid.SliceOfN(editGenerator, 1, 4), 2, 5).Draw(t, "parts") {
			topFiles = applyEdits(topFiles, partEdits...)
			p := &part{top, r.CommitFiles(top, topFiles), partEdits}
			stack, top = append(stack, p), p.head
		}

		var fixes []edit
		for ; len(stack) > 0; stack = stack[1:] {
			// Add a review fix, unless the fix conflicts with a later part or with another fix.
			index, fix := rapid.IntRange(0, len(stack)-1).Draw(t, "fixed part"), editGenerator.Draw(t, "fix")
			fix.Delete = false
			if current := r.ReadFiles(stack[index].head); current[fix.Path] != "" && !slices.ContainsFunc(fixes, fix.conflictsWith) &&
				!slices.ContainsFunc(stack[index+1:], func(p *part) bool { return slices.ContainsFunc(p.edits, fix.conflictsWith) }) {
				stack[index].head = r.CommitFiles(stack[index].head, applyEdits(current, fix))
				stack[index].edits, fixes = append(stack[index].edits, fix), append(fixes, fix)
			}
			// A parent may be merged before its child has been restacked onto the parent's latest commits.
			for i := 1; i < len(stack); i++ {
				if rapid.Bool().Draw(t, "follows") {
					r.restackPart(t, stack[i], stack[i-1].head, false)
				}
			}
			if rapid.Bool().Draw(t, "the base moves") {
				expected["README"] += "more\n"
				base = r.CommitFiles(base, files{"README": expected["README"]})
			}

			bottom := stack[0]
			r.restackPart(t, bottom, base, true)
			switch rapid.SampledFrom([]string{"squash", "merge", "fast-forward"}).Draw(t, "method") {
			case "squash":
				base = r.RunGit("Squash", "commit-tree", "-p", base, bottom.head+"^{tree}")
			case "merge":
				base = r.RunGit("Merge", "commit-tree", "-p", base, "-p", bottom.head, bottom.head+"^{tree}")
			default:
				base = bottom.head
			}

			expected = applyEdits(expected, bottom.edits...)
			maps.DeleteFunc(expected, func(_, content string) bool { return content == "" })
			if diff := cmp.Diff(expected, r.ReadFiles(base)); diff != "" {
				t.Fatalf("the base, with %d parts still to land (-want +got):\n%s", len(stack)-1, diff)
			}
		}
	})
}

// BenchmarkRestackOntoBase restacks the child of a squash-merged parent onto a base in which 200 other files have
// changed.
func BenchmarkRestackOntoBase(b *testing.B) {
	r := newRepository(b)
	generateFiles := func(count, first int, content string) files {
		generated := files{}
		for i := range count {
			n := first + i*(15000/count)
			generated[fmt.Sprintf("area%d/package%d/file%d.go", n/500, n/25, n)] = fmt.Sprintln(content, n)
		}
		return generated
	}
	root := r.CommitFiles("", generateFiles(15000, 0, "original"))
	parent := r.CommitFiles(root, generateFiles(20, 0, "parent"))
	base := r.CommitFiles(r.CommitFiles(root, generateFiles(200, 1, "other")), generateFiles(20, 0, "parent"))

	for i := 0; b.Loop(); i++ {
		b.StopTimer() // a new child each time, so that git has new objects to write
		child := r.CommitFiles(parent, generateFiles(20, 0, fmt.Sprint("child ", i)))
		b.StartTimer()
		if moved := r.runRestack(parent, child, base, true); moved.Head == "" {
			b.Fatalf("conflicts in %q", moved.Conflicts.Files)
		}
	}
}
