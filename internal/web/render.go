package web

import (
	"bytes"
	"errors"
	"html/template"
	"net/http"
	"strings"
	"time"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/report"
	"github.com/drover/drover/internal/textutil"
)

// notFoundError is the error for a request for a resource that does not exist.
type notFoundError string

func (e notFoundError) Error() string { return string(e) }

// badRequestError is an error for an invalid query parameter.
type badRequestError string

func (e badRequestError) Error() string { return string(e) }

// layoutData is the template data for the layout that all pages share.
type layoutData struct {
	Title, Name string
	Tabs        []filterOption
	Questions   int
	// HasRunningCall is true while a call runs, whose elapsed time and log change without a new store revision.
	HasRunningCall bool
	Snapshot       report.BoardState
	Age            time.Duration
	CycleErr       error
	Body           template.HTML
}

func (f *layoutData) addTabs(page string) {
	f.Tabs = []filterOption{
		{Label: "Now", Link: "./"}, {Label: "Board", Link: "board"}, {Label: "Inbox", Link: "inbox", Count: f.Questions},
		{Label: "Timeline", Link: "timeline"}, {Label: "Spend", Link: "spend"}, {Label: "Stacks", Link: "stacks"},
	}
	for i, tab := range f.Tabs {
		if strings.EqualFold(tab.Label, page) {
			f.Title, f.Tabs[i].Selected = tab.Label, true
		}
	}
}

// newPageHandler returns a handler that renders the template name with the data returned by build.
func (s *server) newPageHandler(name string, build func(*view) (any, error)) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		s.recordClientActivity()
		var body, document bytes.Buffer
		var data any
		v, err := s.newView(r.URL.Query())
		if err == nil {
			data, err = build(v)
		}
		if err == nil {
			err = s.templates.ExecuteTemplate(&body, name, data)
		}
		status, title := http.StatusOK, "#"+textutil.TruncateLine(v.query.Get("issue"), 10)
		if err != nil {
			status = http.StatusInternalServerError
			if errors.As(err, new(notFoundError)) {
				status = http.StatusNotFound
			} else if errors.As(err, new(badRequestError)) {
				status = http.StatusBadRequest
			}
			body.Reset()
			title = http.StatusText(status)
			err = s.templates.ExecuteTemplate(&body, "error", struct{ Title, Text string }{title, err.Error()})
		}
		f := layoutData{
			Title: title, Name: s.Name, Questions: len(v.listJobsInState(job.Waiting)), HasRunningCall: len(v.runningCalls) > 0,
			Snapshot: v.snapshot, Age: v.now.Sub(v.snapshot.ObservedAt), CycleErr: s.Heartbeat.Status().Err,
			Body: template.HTML(body.String()), // body is already escaped by html/template
		}
		f.addTabs(name)
		if err = errors.Join(err, s.templates.ExecuteTemplate(&document, "frame", f)); err != nil {
			http.Error(w, err.Error(), http.StatusInternalServerError)
			return
		}
		w.Header().Set("Content-Type", "text/html; charset=utf-8")
		w.WriteHeader(status)
		_, _ = document.WriteTo(w) // fails only if the client has disconnected
	}
}

// maxTextBytes is the maximum size of any text on a page, except logs and diffs.
const maxTextBytes = 16 << 10

// redactText removes secrets and invisible characters from untrusted text, and caches the result.
func (s *server) redactText(text string) string {
	redacted, found := s.redactionCache.Get(text)
	if !found {
		redacted = s.Secrets.Redact(text)
		s.redactionCache.Add(text, redacted)
	}
	return redacted
}

func (s *server) redactAndTruncate(text string) string {
	return textutil.TruncateMiddle(s.redactText(text), maxTextBytes)
}

func (s *server) buildFuncMap() template.FuncMap {
	return template.FuncMap{
		"line":  func(text string) string { return textutil.TruncateLine(s.redactText(text), 200) },
		"spans": func(text string) []textSpan { return parseTextSpans(s.redactAndTruncate(text)) },
		"link":  sanitizeURL, "usd": formatUSD, "span": formatDuration, "when": formatTime, "amount": formatCompactNumber, "count": formatCount, "number": formatNumber,
		"sentence": capitalizeSentence,
		"word":     formatLabel, "tone": selectColorClass, "family": classifyRole, "families": listRoleGroups, "percent": formatPercent,
	}
}
