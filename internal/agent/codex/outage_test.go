package codex

import (
	"testing"

	"github.com/drover/drover/internal/agent"
)

func TestClassifyOutage_SpendLimitIsUsageLimit(t *testing.T) {
	for message, expected := range map[string]agent.OutageKind{
		"Your API key has reached its spend limit.":                   agent.UsageLimit,
		"Your API project has reached its spend limit.":               agent.UsageLimit,
		"Your API organization has reached its spend limit.":          agent.UsageLimit,
		"You've reached your spend limit. Contact your administrator": agent.UsageLimit,
		"The model said: Your API key has reached its spend limit.":   "",
	} {
		if actual := classifyOutage(message); actual != expected {
			t.Errorf("%q: got %q, expected %q", message, actual, expected)
		}
	}
}

// The messages are those of Codex 0.177.4.
func TestBuildReply_ClassifiesRecordedAPIErrors(t *testing.T) {
	for message, expected := range map[string]agent.OutageKind{
		"exceeded retry limit, last status: 429 Too Many Requests":                                                         agent.UsageLimit,
		"Quota exceeded. Check your plan and billing details.":                                                             agent.UsageLimit,
		"Your API project has reached its spend limit.":                                                                    agent.UsageLimit,
		"We’re currently experiencing high demand, which may cause temporary errors.":                                      agent.Unavailable,
		"Selected model is at capacity. Please try a different model.":                                                     agent.Unavailable,
		`{"error":{"type":"invalid_request_error","code":"invalid_request_error","message":"Quota exceeded is no field"}}`: "",
	} {
		failure := &event{Type: "turn.failed"}
		failure.Error.Message = message
		reply, err := (&stream{finalEvent: failure}).buildReply(nil)
		if actual := getOutage(reply); actual.Kind != expected || actual.RetryAfter != 0 || (err != nil) != (expected == "") {
			t.Errorf("%q: got the outage %+v and the error %v, expected the outage %q", message, actual, err, expected)
		}
	}
}
