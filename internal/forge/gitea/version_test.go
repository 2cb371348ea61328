package gitea

import "testing"

func TestDeriveServerTraits_FollowsGiteaVersion(t *testing.T) {
	newest := serverTraits{assignsIssueReaders: true, assignsAnyReader: true, hasMergeQueue: true}
	for version, expected := range map[string]serverTraits{
		"1.25.5":               {},
		"1.21.11-1":            {},
		"16.0.3+gitea-1.22.0":  {},
		"30.0.0+gitea-1.22.0":  {},
		"1.26.1":               {assignsIssueReaders: true},
		"28.5.0":               {assignsIssueReaders: true},
		"29.0.0+dev-12-gabcde": newest,
		"v30.1.0":              newest,
		"33f59605ff":           newest,
		"development":          newest,
		"":                     newest,
	} {
		if actual := deriveServerTraits(version); actual != expected {
			t.Errorf("%q: got %+v, expected %+v", version, actual, expected)
		}
	}
}
