package claude

import (
	"time"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/jsonl"
)

// stream processes the program's output events as they arrive.
type stream struct {
	host     agent.Host
	meter    meter
	apiError string    // the API error kind of the latest message
	resetsAt time.Time // the reset time of the exceeded usage limit
	result   *event
}

func (s *stream) handleEvent(e *event) (last bool) {
	before := s.meter.total()
	switch e.Type {
	case "stream_event":
		switch streamEvent := e.Event; streamEvent.Type {
		case "message_start":
			s.meter.recordMessage(streamEvent.Message)
		case "content_block_delta":
			s.meter.addOutputBytes(len(streamEvent.Delta.Text) + len(streamEvent.Delta.Thinking) + len(streamEvent.Delta.PartialJSON))
		case "message_delta":
			s.meter.finishMessage(streamEvent.Usage)
		}
	case "assistant":
		s.apiError = e.Error
		s.meter.recordMessage(e.Message)
		for _, b := range e.Message.Content {
			b.writeLog(s.host)
		}
	case "user":
		for _, b := range e.Message.Content {
			if b.Type == "tool_result" {
				b.writeLog(s.host)
			}
		}
	case "system":
		s.logSystemEvent(e)
	case "rate_limit_event":
		s.resetsAt = time.Time{}
		if e.RateLimit.Status == "rejected" && e.RateLimit.ResetsAt > 0 {
			s.resetsAt = time.Unix(e.RateLimit.ResetsAt, 0)
		}
	case "result":
		s.result = e
		s.meter.applyFinalUsage(e)
	}
	if total := s.meter.total(); total != before {
		s.host.ReportUsage(total)
	}
	return e.Type == "result"
}

func (s *stream) logSystemEvent(e *event) {
	switch e.Subtype {
	case "api_retry":
		jsonl.LogMessage(s.host, "The API failed ("+e.Error+"); trying again.")
	case "permission_denied":
		jsonl.LogMessage(s.host, "Denied: "+e.ToolName)
	case "init":
		for _, server := range e.MCPServers {
			if server.Status != "connected" {
				jsonl.LogMessage(s.host, "[the MCP server "+server.Name+" is unavailable: "+server.Status+"]")
			}
		}
	}
}
