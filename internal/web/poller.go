package web

import (
	"fmt"
	"hash/fnv"
	"time"
)

// pollBoard reads the board while a client is active, once every pickup.poll. It reads sooner after a job changes state,
// but such early reads are throttled to 10% of the elapsed time.
func (s *server) pollBoard() {
	ticker := time.NewTicker(pollInterval)
	defer ticker.Stop()
	var earliestReadAt, nextPollAt time.Time
	var lastStates uint64
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-ticker.C:
		}
		startedAt := time.Now()
		if startedAt.Sub(time.UnixMilli(s.lastActiveAt.Load())) > clientIdleTimeout || startedAt.Before(earliestReadAt) {
			continue
		}
		states := s.hashJobStates()
		if startedAt.Before(nextPollAt) && (states == lastStates || s.snapshot.Load().Err != nil) {
			continue
		}
		s.snapshot.Store(new(s.Board.Read(s.ctx)))
		s.changeCount.Add(1)
		now := time.Now()
		lastStates, nextPollAt = states, now.Add(s.Limits.PollInterval.Duration)
		earliestReadAt = now.Add(max(minBoardReadInterval, min(9*now.Sub(startedAt), s.Limits.PollInterval.Duration)))
	}
}

// hashJobStates returns a hash that changes whenever a local job has a state change that affects the board.
func (s *server) hashJobStates() uint64 {
	snapshot, _ := s.follower.Read() // the page handlers report store errors
	sum := fnv.New64a()
	for _, r := range snapshot.Jobs {
		fmt.Fprint(sum, r.Issue, r.State(), len(r.Running) == 0 && r.HasEnded())
	}
	return sum.Sum64()
}
