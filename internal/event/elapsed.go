package event

import (
	"fmt"
	"time"
)

// Elapsed is a duration that is rounded in an event's text, and is a number of seconds in its attributes.
type Elapsed time.Duration

func (e Elapsed) String() string {
	duration := time.Duration(e)
	if duration < time.Minute {
		return fmt.Sprintf("%.1fs", duration.Seconds())
	}
	return duration.Round(time.Second).String()
}
