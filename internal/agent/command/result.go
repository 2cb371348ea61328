package command

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"strings"
	"time"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/sandboxfile"
	"github.com/drover/drover/internal/textutil"
)

// envelope holds the result fields that describe the call itself, independent of the role.
type envelope struct {
	CostUSD float64 `json:"cost_usd"`
	Summary string  `json:"summary"`
	Final   bool    `json:"final"`
	Outage  *struct {
		Kind        string  `json:"kind"`
		RetryAfterS float64 `json:"retry_after_s"`
	} `json:"outage"`
}

// readResult reads the result file. The cost is kept even when another field is wrong.
// isFinal is set if the program has declared that it will not replace the result.
func readResult(home *os.Root) (_ agent.Reply, isFinal bool, _ error) {
	data, err := sandboxfile.Read(home, resultFile, agent.MaxResultBytes)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return agent.Reply{}, false, fmt.Errorf("the agent's result file (DROVER_RESULT) was refused: %w", err)
	}
	if data = bytes.TrimSpace(data); len(data) == 0 {
		return agent.Reply{}, false, nil
	}

	var e envelope
	err = json.Unmarshal(data, &e)
	reply := agent.Reply{Usage: agent.Usage{CostUSD: max(e.CostUSD, 0)}}
	if typeErr, ok := errors.AsType[*json.UnmarshalTypeError](err); ok && typeErr.Field != "" {
		return reply, false, fmt.Errorf("the agent's result cannot have a JSON %s as %q: see the schema in DROVER_SCHEMA", typeErr.Value, typeErr.Field)
	}
	if err != nil {
		return reply, false, fmt.Errorf("the agent's result file (DROVER_RESULT) must contain one JSON object, but starts with %q", textutil.TruncateLine(string(data), 80))
	}
	if e.Outage == nil {
		reply.Result = data
		return reply, e.Final, nil
	}

	kind := agent.OutageKind(strings.ToLower(e.Outage.Kind))
	if kind != agent.UsageLimit && kind != agent.Auth && kind != agent.Unavailable {
		return reply, false, fmt.Errorf("the agent's result has the outage kind %q: use %s, %s or %s",
			textutil.TruncateLine(e.Outage.Kind, 80), agent.UsageLimit, agent.Auth, agent.Unavailable)
	}
	// A larger value could overflow a Duration.
	seconds := min(max(e.Outage.RetryAfterS, 0), agent.MaxOutageWait.Seconds())
	reply.Outage = &agent.Outage{
		Kind:       kind,
		RetryAfter: time.Duration(seconds * float64(time.Second)),
		Detail:     textutil.TruncateLine(e.Summary, 300),
	}
	return reply, e.Final, nil
}
