package render

import (
	"fmt"
	"strings"

	"github.com/drover/drover/internal/job"
	"github.com/drover/drover/internal/sanitize"
)

// NewMarker returns the marker for a comment or issue that the job writes. The start time distinguishes the job from a
// previous job whose claim was deleted.
func NewMarker(r *job.Record, id string) sanitize.Text {
	return sanitize.NewMarker(fmt.Sprint(r.StartedAt.Unix(), " ", id))
}

// HasMarker reports whether body starts with marker, as drover's comments do.
func HasMarker(body string, markerText sanitize.Text) bool {
	return strings.HasPrefix(strings.TrimSpace(body), markerText.String())
}

// IsDroverComment reports whether the first line of body has drover's marker. A user's reply may quote the marker on a
// later line.
func IsDroverComment(body string) bool {
	first, _, _ := strings.Cut(strings.TrimSpace(body), "\n")
	return sanitize.HasMarker(first) && !strings.HasPrefix(first, ">")
}

// StartMarker precedes drover's part of a pull request's body.
func StartMarker() sanitize.Text { return sanitize.NewMarker("start") }

// EndMarker follows drover's part of a pull request's body.
func EndMarker() sanitize.Text { return sanitize.NewMarker("end") }

// NewReadyMarker returns the marker that drover adds to the body when marking a pull request ready. A draft with this
// marker was converted by a user.
func NewReadyMarker() sanitize.Text { return sanitize.NewMarker("ready") }
