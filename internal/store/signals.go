package store

import "github.com/drover/drover/internal/issue"

// RequestStop stores a stop request for the process that is running the job of issue.
func (s *Store) RequestStop(key issue.Key) error {
	return s.exec(`INSERT OR IGNORE INTO stops (issue) VALUES (?)`, key)
}

// ConsumeStopRequest reports whether there was a request to stop the job, and removes it.
func (s *Store) ConsumeStopRequest(key issue.Key) (bool, error) {
	var requested bool
	// Reading first avoids a write lock on every poll.
	if err := s.queryRow(`SELECT EXISTS (SELECT 1 FROM stops WHERE issue = ?)`, []any{key}, &requested); err != nil || !requested {
		return false, err
	}
	return true, s.exec(`DELETE FROM stops WHERE issue = ?`, key)
}

// SignalChange notifies a running cycle that a claim has changed, so that it need not wait for its next poll.
func (s *Store) SignalChange() error { return s.exec(`UPDATE nudges SET count = count + 1`) }

// CountChangeSignals returns the number of SignalChange calls so far.
func (s *Store) CountChangeSignals() (n int64, err error) {
	err = s.queryRow(`SELECT count FROM nudges`, nil, &n)
	return n, err
}
