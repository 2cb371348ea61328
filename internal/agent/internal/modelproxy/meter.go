package modelproxy

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"

	"github.com/drover/drover/internal/agent/internal/tokencount"
)

// replyMeter is a writer that counts the tokens of one reply, which is a JSON document or server-sent events.
type replyMeter struct {
	tracker *usageTracker
	request modelRequest
	status  int // 0 until the response's header arrives

	firstByte byte   // the first non-whitespace byte; Content-Type is not always set
	pending   []byte // the current line of an event stream, or the JSON document

	entry       usageEntry
	model       string
	counts      tokencount.Counts
	isFinal     bool // the provider has reported the output count
	outputBytes int
}

// replyEvent is the union of the APIs' replies and stream events, reduced to the fields that are used.
type replyEvent struct {
	Type                 string
	Model, ModelVersion  string
	Usage, UsageMetadata tokencount.Counts
	Message, Response    *replyEvent

	Delta      textLength
	Choices    []struct{ Delta, Message textLength }
	Candidates []struct{ Content struct{ Parts []textLength } }
}

// textLength decodes a fragment of output, which is a string or an object, as its length in bytes.
type textLength int

func (n *textLength) UnmarshalJSON(data []byte) error {
	var fields map[string]json.RawMessage
	if json.Unmarshal(data, &fields) != nil {
		*n = textLength(len(decodeString(data)))
	}
	for _, name := range []string{"text", "thinking", "partial_json", "content", "reasoning_content", "tool_calls", "functionCall"} {
		*n += textLength(cmp.Or(len(decodeString(fields[name])), len(fields[name])))
	}
	return nil
}

func (m *replyMeter) Write(chunk []byte) (int, error) {
	if !m.request.isBilled {
		return len(chunk), nil
	}
	if text := bytes.TrimSpace(chunk); m.firstByte == 0 && len(text) > 0 {
		m.firstByte = text[0]
	}
	for line := range bytes.Lines(chunk) {
		if m.pending = append(m.pending, line...); len(m.pending) > maxBodyBytes {
			return 0, errors.New("the response exceeds the size limit for counting token usage")
		}
		if m.firstByte != '{' && m.firstByte != '[' && line[len(line)-1] == '\n' {
			m.decodePending()
		}
	}
	return len(chunk), nil
}

func (m *replyMeter) decodePending() {
	data := bytes.TrimSpace(bytes.TrimPrefix(m.pending, []byte("data:")))
	m.pending = m.pending[:0]
	previous := m.counts
	for _, event := range decodeList[replyEvent](data) { // a line that is not JSON adds nothing
		m.addEvent(&event)
	}
	// The client may send its next request as soon as it has this event.
	if m.counts != previous {
		m.recordUsage()
	}
}

func (m *replyMeter) addEvent(event *replyEvent) {
	reply := cmp.Or(event.Message, event.Response, event)
	m.outputBytes += int(event.Delta)
	for _, choice := range event.Choices {
		m.outputBytes += int(choice.Delta + choice.Message)
	}
	for _, candidate := range reply.Candidates {
		for _, length := range candidate.Content.Parts {
			m.outputBytes += int(length)
		}
	}
	reply.Usage.Merge(reply.UsageMetadata)
	m.counts.Merge(reply.Usage)
	m.model = cmp.Or(reply.Model, reply.ModelVersion, m.model)
	m.isFinal = m.isFinal || reply.Usage.Output > 0 && event.Type != "message_start"
}

// finish records the reply. Counts that the provider has not sent are estimated from
// the sizes of the request and the output, so that disconnecting does not avoid the cost.
func (m *replyMeter) finish(hasClientDisconnected bool) {
	if !m.request.isBilled || m.status >= 300 {
		return
	}
	m.decodePending()
	if !m.isFinal {
		m.counts.Output = max(m.counts.Output, int64(m.outputBytes/tokencount.BytesPerToken))
	}
	if m.counts.Input == 0 && (m.outputBytes > 0 || hasClientDisconnected) {
		m.counts.Input = int64(len(m.request.body) / tokencount.BytesPerToken)
	}
	if m.counts != (tokencount.Counts{}) {
		m.recordUsage()
		m.tracker.reportTotal()
	}
}

func (m *replyMeter) recordUsage() {
	m.tracker.updateEntry(&m.entry, m.counts.ToTokens(), m.model, m.request.model)
}
