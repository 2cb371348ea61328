package web

import (
	"testing"
	"time"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/report"
	"github.com/drover/drover/internal/testenv"
)

func TestHalt_IsShownBesideAnOpenQuestion(t *testing.T) {
	testenv.SkipIfShort(t)
	f := newFixture(t)
	writeFile(t, f.testForge.CheckoutDir()+"/.drover/issues/1.md", "---\ntitle: Job\n---\nBody\n")
	f.readBoard()
	for expected, halt := range map[string]func(*job.Record){
		"The job is stopped: it was stopped by": func(r *job.Record) { r.Stop(time.Now()) },
		"The job is paused: a person took it over": func(r *job.Record) {
			r.Takeover.Active, r.Halt = true, &job.Halt{State: job.Paused, Cause: "a person took it over"}
		},
	} {
		r := newGuardedRecord("1")
		halt(r)
		f.putClaim(r)
		f.readBoard()
		for _, output := range []string{f.getPage(""), f.getPage("board"), f.getPage("inbox"), f.getPage("job?issue=1"), report.Outcome{Record: r}.String()} {
			assertTextInOrder(t, output, expected, "will not continue until it is resumed")
		}
	}
}

func TestHalt_NamesTheCheckoutAndHowToHandBack(t *testing.T) {
	f := newFixture(t)
	r := newRecord("1")
	r.Stop(time.Now())
	r.MarkCheckedOut()
	f.putClaim(r)
	assertTextInOrder(t, f.getPage(""), "stopped by drover checkout", "push before")
	assertTextInOrder(t, f.getPage("job?issue=1"), "stopped by drover checkout", "push your commits, switch to main, and run drover run 1")
}
