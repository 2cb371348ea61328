package job

import "time"

// maxClockSkew is the tolerated difference between two machines' clocks.
const maxClockSkew = 5 * time.Minute

// HasFutureTimestamp reports whether r.UpdatedAt is more than maxClockSkew after now. The deadlines in such a record
// would be extended by the skew, possibly by years, so they are treated as expired.
func (r *Record) HasFutureTimestamp(now time.Time) bool {
	return r.UpdatedAt.After(now.Add(maxClockSkew))
}

// clampTimestamps limits r.Halt.Until and r.CI.Since to now if the record has a future timestamp.
func (r *Record) clampTimestamps(now time.Time) {
	if !r.HasFutureTimestamp(now) {
		return
	}
	if r.Halt != nil && r.Halt.Until.After(now) {
		r.Halt.Until = now.UTC()
	}
	if r.CI.Since.After(now) {
		r.CI.Since = now.UTC()
	}
}
