package claim

import (
	"strings"
	"testing"

	"github.com/drover/drover/internal/job"
)

func FuzzDecodeClaim_RejectsOrRoundTrips(f *testing.F) {
	const start = `{"state": "resting", "record": {"version": 1, "issue": 1, "title": "#2 @a", "members": [{"issue": 1}], "base": "main", "branch": "b", "marked": true, `
	f.Add(start + `"tasks": [{"issue": 1, "state": "done"}], "start": "aa", "head": "bb", "pull": {"number": 2}, "running": [{"kind": "check"}], "repair": {}}}`)
	f.Add(start + `"epic": {}, "tasks": [{"issue": 2, "needs": [3]}, {"issue": 3}], "question": {"kind": "blocked"}, "parent": {}, "cut": {}, "halt": {}}}`)
	f.Add(start + `"plan": {}, "notices": [{}], "end": {"state": "merged"}}}`)
	f.Fuzz(func(t *testing.T, text string) {
		c := decodeClaim(refPrefix+"1", "", text)
		if c.Err != nil {
			if !new(Manager).IsActive(c) {
				t.Error("got an inactive claim, expected an undecodable claim to be active")
			}
			return
		}
		_, _, _ = c.Record.Next(job.Policy{}), c.Record.Phase(), c.Record.ChangeKey(nil)
		written, err := c.encode()
		again, _ := decodeClaim(refPrefix+"1", "", written).encode()
		if err != nil || again != written || strings.ContainsAny(written, "#@\n") {
			t.Errorf("got the encoding %s (%v) and then %s, expected equal encodings without #, @ or a newline", written, err, again)
		}
	})
}
