package web

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/guard"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/textutil"
)

const (
	filesPerPage, rowsPerPage = 20, 1000
	// In a list of files, each gets an equal share of previewRowCount, but at least minPreviewRowCount.
	previewRowCount, minPreviewRowCount = 400, 40
	// maxPreviewRowBytes is the mean row length above which a preview gets fewer rows.
	maxPreviewRowBytes = 120
	// diffTimeout is how long a request waits for git. A later result is shown by the next page refresh.
	diffTimeout = time.Second
	// diffRetryDelay is how long an error is cached: the next fetch may bring the missing commits.
	diffRetryDelay = 3 * time.Second
	allFiles       = -1
)

// diffQuery selects one page of the diff between two objects: of its files, or of the rows of the file at fileIndex.
type diffQuery struct {
	issue           issue.Key
	from, to        string
	fileIndex, page int
}

func (q diffQuery) buildURL(fileIndex, page int) string {
	values := url.Values{"issue": {q.issue.String()}, "from": {q.from}, "to": {q.to}}
	if fileIndex != allFiles {
		values.Set("file", strconv.Itoa(fileIndex))
	}
	if page > 1 {
		values.Set("page", strconv.Itoa(page))
	}
	return "diff?" + values.Encode()
}

// newDiffQuery selects the first files of the job's branch or, while that is empty, of a task's unfinished work.
func newDiffQuery(r *job.Record) diffQuery {
	q := diffQuery{issue: r.Issue, from: r.BaseCommit, to: r.Head, fileIndex: allFiles}
	if r.Question != nil {
		q.to = cmp.Or(r.Question.Commit, r.Head)
	}
	for _, t := range r.Tasks {
		if q.from == q.to && t.Changeset.Tree != "" {
			q.from, q.to = t.Changeset.ParentCommit, t.Changeset.Tree
		}
	}
	return q
}

// diff is the result of a diffQuery. Its counts cover all files, whichever are in Files.
type diff struct {
	IsLoading bool
	Err       error
	URL       string // the first page of the whole diff

	FileCount, GuardedCount, Added, Removed int
	Files                                   []diffFile
	Paging                                  paging
	// UndecodableNames lists the guarded files, on any page, whose content cannot be shown.
	UndecodableNames []string
}

type diffFile struct {
	Stat      git.FileStat
	Index     int
	Name, URL string
	Guards    []guard.Kind
	Rows      []diffRow
	// DecodedPatch replaces git's patch for a guarded binary file that decodes as text.
	DecodedPatch *decodedPatch
	// OmittedRowCount is the number of rows that a preview leaves out.
	OmittedRowCount int
}

// diffTask is a diff that is being loaded. result is set once done is closed.
type diffTask struct {
	done   chan struct{}
	result diff
}

// isObjectID reports whether id is hexadecimal. This prevents git option injection from a URL or from another machine's
// record.
func isObjectID(id string) bool { return id != "" && strings.Trim(id, "0123456789abcdef") == "" }

// startDiff starts to load a diff in the background, unless it is cached.
func (s *server) startDiff(q diffQuery, violations []guard.Violation) *diffTask {
	task := &diffTask{done: make(chan struct{})}
	if q.from == q.to || !isObjectID(q.from) || !isObjectID(q.to) {
		close(task.done)
		return task
	}
	key := fmt.Sprint(q, violations)
	if cached, found := s.diffs.Get(key); found {
		return cached
	}
	s.diffs.Add(key, task)
	go func() {
		startedAt := time.Now()
		result, err := s.loadDiff(q, violations)
		if task.result = result; err != nil {
			task.result = diff{Err: err}
			time.AfterFunc(diffRetryDelay, func() { s.diffs.Remove(key) })
		}
		close(task.done)
		if err == nil && time.Since(startedAt) > diffTimeout/2 {
			s.changeCount.Add(1)
		}
	}()
	return task
}

func (v *view) waitForDiff(task *diffTask) diff {
	select {
	case <-task.done:
	case <-time.After(time.Until(v.now.Add(diffTimeout))):
	}
	select {
	case <-task.done:
		return task.result
	default:
		return diff{IsLoading: true}
	}
}

func (s *server) startJobDiff(r *job.Record) *diffTask {
	return s.startDiff(newDiffQuery(r), r.Guards.Violations)
}

func (s *server) loadDiff(q diffQuery, violations []guard.Violation) (diff, error) {
	stats, err := s.Mirror.ListFileStats(s.ctx, q.from, q.to)
	if err != nil || len(stats) == 0 {
		return diff{}, err
	}
	d := diff{URL: q.buildURL(allFiles, 1), FileCount: len(stats)}
	var guarded, others []diffFile
	for i, stat := range stats {
		d.Added, d.Removed = d.Added+stat.Added, d.Removed+stat.Removed
		if file := (diffFile{Stat: stat, Index: i, Guards: s.listGuards(stat, violations)}); len(file.Guards) > 0 {
			guarded = append(guarded, file)
		} else {
			others = append(others, file)
		}
	}
	if err := s.decodeBinaryFiles(q, &d, guarded); err != nil {
		return diff{}, err
	}
	d.GuardedCount, d.Files = len(guarded), slices.Concat(guarded, others)
	if i := slices.IndexFunc(d.Files, func(f diffFile) bool { return f.Index == q.fileIndex }); i >= 0 {
		d.Files = []diffFile{d.Files[i]}
		err = s.loadFileRows(q, &d)
	} else {
		err = s.loadPreviews(q, &d)
	}
	for i := range d.Files {
		file := &d.Files[i]
		if file.DecodedPatch != nil {
			file.DecodedPatch.fragments = nil // d is cached, and needs only file.Rows
		}
		file.Name, file.URL = s.formatPath(file.Stat.Path), q.buildURL(file.Index, 1)
		if file.Stat.OldPath != "" {
			file.Name = s.formatPath(file.Stat.OldPath) + " → " + file.Name
		}
	}
	return d, err
}

// loadPreviews reduces d.Files to the page q.page, and loads the first rows of each.
func (s *server) loadPreviews(q diffQuery, d *diff) error {
	d.Paging = newPaging(len(d.Files), filesPerPage, q.page, func(page int) string { return q.buildURL(allFiles, page) })
	d.Files = slices.Clone(d.Files[d.Paging.First-1 : d.Paging.Last])
	maxRowCount := max(previewRowCount/len(d.Files), minPreviewRowCount)
	windows := map[int]*patchWindow{}
	for _, file := range d.Files {
		windows[file.Index] = &patchWindow{end: maxRowCount}
	}
	err := s.fillWindows(q, d.Files, windows)
	for i := range d.Files {
		file, window := &d.Files[i], windows[d.Files[i].Index]
		remainingBytes := maxRowCount * maxPreviewRowBytes
		for _, row := range window.redactRows(s.Secrets) {
			if remainingBytes -= len(row.Text); remainingBytes < 0 {
				break
			}
			file.Rows = append(file.Rows, row)
		}
		file.OmittedRowCount = window.rowCount - len(file.Rows)
	}
	return err
}

// loadFileRows loads the page q.page of the rows of the only file in d.Files.
func (s *server) loadFileRows(q diffQuery, d *diff) error {
	start := (min(max(q.page, 1), 1<<20) - 1) * rowsPerPage
	window := &patchWindow{start: start, end: start + rowsPerPage}
	if err := s.fillWindows(q, d.Files, map[int]*patchWindow{q.fileIndex: window}); err != nil {
		return err
	}
	d.Paging = newPaging(window.rowCount, rowsPerPage, q.page, func(page int) string { return q.buildURL(q.fileIndex, page) })
	if d.Paging.First-1 != start { // q.page is past the end
		q.page = d.Paging.First/rowsPerPage + 1
		return s.loadFileRows(q, d)
	}
	d.Files[0].Rows = window.redactRows(s.Secrets)
	return nil
}

func (s *server) fillWindows(q diffQuery, files []diffFile, windowsByFileIndex map[int]*patchWindow) error {
	undecodedWindows := maps.Clone(windowsByFileIndex)
	for _, file := range files {
		if file.DecodedPatch != nil {
			for _, fragment := range file.DecodedPatch.fragments {
				windowsByFileIndex[file.Index].addFragment(fragment)
			}
			delete(undecodedWindows, file.Index)
		}
	}
	return s.Mirror.ScanPatch(s.ctx, q.from, q.to, func(fileIndex int, fragment string) {
		if window := undecodedWindows[fileIndex]; window != nil {
			window.addFragment(fragment)
		}
	})
}

func (s *server) listGuards(stat git.FileStat, violations []guard.Violation) (kinds []guard.Kind) {
	for _, violation := range violations {
		path := stat.Path
		if strings.ContainsAny(violation.Path, "[\uFFFD") { // violation.Path is redacted, and is valid UTF-8
			path = strings.ToValidUTF8(s.Secrets.RedactPath(path), "\uFFFD")
		}
		if violation.Path != "" && (violation.Path == path || violation.Path == stat.OldPath) && !slices.Contains(kinds, violation.Kind) {
			kinds = append(kinds, violation.Kind)
		}
	}
	return kinds
}

// formatPath returns path on one line, without secrets, and with its invisible characters shown by number.
func (s *server) formatPath(path string) string {
	return strings.ReplaceAll(textutil.EscapeInvisible(s.Secrets.RedactPath(path)), "\n", "<U+000A>")
}

type diffData struct {
	Issue issue.Key
	Title string
	Diff  diff
	// IsOutdated is set if the job's diff is no longer between the commits in the URL.
	IsOutdated bool
}

func buildDiffPage(v *view) (any, error) {
	j, err := v.findJob()
	if err != nil {
		return nil, err
	}
	current := newDiffQuery(j.Record)
	q := current
	q.from, q.to, q.page = cmp.Or(v.query.Get("from"), q.from), cmp.Or(v.query.Get("to"), q.to), v.parseIntParam("page")
	if v.query.Has("file") {
		q.fileIndex = v.parseIntParam("file")
	}
	return diffData{j.Record.Issue, v.findTitle(j.Record.Issue), v.waitForDiff(v.startDiff(q, j.Record.Guards.Violations)), q.from != current.from || q.to != current.to}, nil
}
