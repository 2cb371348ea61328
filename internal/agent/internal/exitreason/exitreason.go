// Package exitreason defines the call failures and outages that are common to all agent programs.
package exitreason

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/drover/drover/internal/agent"
)

// The errors of a call without a usable result.
var (
	ErrNoResult       = errors.New("the agent ended without a result")
	ErrResultTooLarge = fmt.Errorf("the agent's result is larger than %d bytes", agent.MaxResultBytes)
)

// NewBudgetError returns the error of a call whose usage u has reached the budget.
func NewBudgetError(u agent.Usage) error {
	return fmt.Errorf("the agent reached the call's budget, having spent $%.2f", u.CostUSD)
}

// NewAuthOutageReply returns the Reply of a call whose login is missing or unreadable.
func NewAuthOutageReply(err error) agent.Reply {
	return agent.Reply{Outage: &agent.Outage{Kind: agent.Auth, Detail: err.Error()}}
}

// ClassifyStatus maps a model server's HTTP status to an outage kind. It returns "" for a non-transient error.
func ClassifyStatus(status int) agent.OutageKind {
	switch {
	case status == http.StatusTooManyRequests, status == http.StatusPaymentRequired:
		return agent.UsageLimit
	case status == http.StatusUnauthorized, status == http.StatusForbidden:
		return agent.Auth
	case status == http.StatusRequestTimeout, status/100 == 5:
		return agent.Unavailable
	}
	return ""
}
