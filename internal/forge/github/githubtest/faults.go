package githubtest

import (
	"net/http"
	"slices"
	"strconv"
	"time"
)

// Request is a logged API request. Git requests are not logged.
type Request struct {
	Method, Path string
	// Fields are the GraphQL fields of the first three levels, by name and not by
	// alias: "issues", "comments" or "createPullRequest", for example.
	Fields      []string
	Write       bool
	Conditional bool // the request had If-None-Match
	Points      int  // the cost of a GraphQL request, out of 5,000 points per hour
	Status      int
}

// Requests returns the requests logged since the server started or since the last ResetRequests.
func (s *Server) Requests() []Request {
	defer s.lock()()
	return slices.Clone(s.requests)
}

// ResetRequests empties the log.
func (s *Server) ResetRequests() {
	defer s.lock()()
	s.requests = nil
}

// MatchField returns a predicate that matches requests whose Fields contain field.
func MatchField(field string) func(Request) bool {
	return func(r Request) bool { return slices.Contains(r.Fields, field) }
}

// IsWrite reports whether r is a mutating request.
func IsWrite(r Request) bool { return r.Write }

// FaultKind is a simulated failure mode of GitHub.
type FaultKind int

// The fault kinds. Only PartialResult and AppliedThen502 execute the request.
const (
	RateLimit403   FaultKind = iota + 1 // the quota is exhausted until x-ratelimit-reset
	RateLimit429                        // a secondary limit, with Retry-After
	RateLimit200                        // GraphQL's RATE_LIMITED error
	BadGateway                          // a 502
	Timeout200                          // GraphQL's error for a query that took too long
	Empty200                            // no body at all
	PartialResult                       // data in which a nested list has failed, and an error
	AppliedThen502                      // the request takes effect, but the response is lost
)

// Fault makes some requests fail.
type Fault struct {
	Kind       FaultKind
	Match      func(Request) bool // default: every request
	Nth        int                // the 1-based index of the first matching request to fail, counted from InjectFault; default 1
	Times      int                // the number of matching requests that fail; default 1, unlimited if negative
	Wait       time.Duration      // the reported duration of a rate limit
	matchCount int
}

// InjectFault adds a fault.
func (s *Server) InjectFault(f Fault) {
	defer s.lock()()
	f.Nth = max(f.Nth, 1)
	if f.Times == 0 {
		f.Times = 1
	}
	s.faults = append(s.faults, &f)
}

// ClearFaults removes every fault.
func (s *Server) ClearFaults() {
	defer s.lock()()
	s.faults = nil
}

// selectFault increments matchCount of every fault that matches r, and returns the first fault that applies to r.
func (s *Server) selectFault(r Request) (selected Fault) {
	for _, f := range s.faults {
		if f.Match != nil && !f.Match(r) {
			continue
		}
		f.matchCount++
		if selected.Kind == 0 && f.matchCount >= f.Nth && (f.Times < 0 || f.matchCount < f.Nth+f.Times) {
			selected = *f
		}
	}
	return selected
}

// writeFailure writes the fault's response and returns true, unless the request must be executed.
func (f Fault) writeFailure(w http.ResponseWriter) bool {
	exhaustQuota := func() {
		now := time.Now()
		w.Header().Set("Date", now.UTC().Format(http.TimeFormat))
		w.Header().Set("X-Ratelimit-Remaining", "0")
		w.Header().Set("X-Ratelimit-Reset", strconv.FormatInt(now.Add(f.Wait).Unix(), 10))
	}
	switch f.Kind {
	case RateLimit403:
		exhaustQuota()
		writeMessage(w, http.StatusForbidden, "API rate limit exceeded")
	case RateLimit429:
		w.Header().Set("Retry-After", strconv.Itoa(int(f.Wait.Seconds())))
		writeMessage(w, http.StatusTooManyRequests, "You have exceeded a secondary rate limit")
	case RateLimit200:
		exhaustQuota()
		writeGraphQLErrors(w, &graphQLError{Type: "RATE_LIMITED", Message: "API rate limit exceeded"})
	case Timeout200:
		writeGraphQLErrors(w, &graphQLError{Message: "Something went wrong while executing your query. This may be the result of a timeout."})
	case Empty200:
		w.WriteHeader(http.StatusOK)
	case BadGateway:
		writeBadGateway(w)
	default:
		return false
	}
	return true
}

func writeBadGateway(w http.ResponseWriter) {
	http.Error(w, "<html>Bad gateway</html>", http.StatusBadGateway)
}
