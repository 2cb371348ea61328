package claudetest

import (
	"cmp"
	"encoding/json"
	"net/http"
	"strings"
)

// Conversation is the content of one model request.
type Conversation struct {
	Model      string
	Credential string // the API key or bearer token
	System     string
	Prompt     string   // all text except model replies, the system prompt and tool results
	Tools      []string // the names of the tools offered
	Results    []ToolResult
	Turn       int // the number of previous model replies
}

// ToolResult is the output of one tool call.
type ToolResult struct {
	Tool    string
	Text    string
	IsError bool
}

type request struct {
	Model     string
	MaxTokens int `json:"max_tokens"`
	System    content
	Tools     []struct{ Name string }
	Messages  []struct {
		Role    string
		Content content
	}
}

type block struct {
	Type      string
	Text      string
	ID        string
	Name      string
	ToolUseID string `json:"tool_use_id"`
	IsError   bool   `json:"is_error"`
	Content   content
}

// content is a list of blocks. The API also accepts a string, as one text block.
type content []block

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '"' {
		return json.Unmarshal(data, (*[]block)(c))
	}
	*c = content{{Type: "text"}}
	return json.Unmarshal(data, &(*c)[0].Text)
}

func (c content) text() string {
	var texts []string
	for _, b := range c {
		if b.Type == "text" {
			texts = append(texts, b.Text)
		}
	}
	return strings.Join(texts, "\n")
}

func (r request) toConversation(header http.Header) Conversation {
	c := Conversation{
		Model:      r.Model,
		Credential: cmp.Or(header.Get("X-Api-Key"), strings.TrimPrefix(header.Get("Authorization"), "Bearer ")),
		System:     r.System.text(),
	}
	for _, tool := range r.Tools {
		c.Tools = append(c.Tools, tool.Name)
	}
	var prompt content
	used := map[string]string{}
	for _, m := range r.Messages {
		if m.Role == "assistant" {
			c.Turn++
		} else {
			prompt = append(prompt, m.Content...)
		}
		for _, b := range m.Content {
			switch b.Type {
			case "tool_use":
				used[b.ID] = b.Name
			case "tool_result":
				c.Results = append(c.Results, ToolResult{Tool: used[b.ToolUseID], Text: b.Content.text(), IsError: b.IsError})
			}
		}
	}
	c.Prompt = prompt.text()
	return c
}
