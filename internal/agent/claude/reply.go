package claude

import (
	"cmp"
	"fmt"
	"strings"
	"time"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/exitreason"
	"github.com/drover/drover/internal/agent/internal/jsonl"
)

// buildReply builds the Reply after the program has exited. execErr is ignored if a result event was received.
func (s *stream) buildReply(execErr error) (agent.Reply, error) {
	reply, result := agent.Reply{Usage: s.meter.total()}, s.result
	if result == nil {
		return reply, cmp.Or(execErr, exitreason.ErrNoResult)
	}
	if result.Subtype == "error_max_budget_usd" {
		return reply, exitreason.NewBudgetError(reply.Usage)
	}
	if result.IsError {
		detail := jsonl.TruncateMessage(cmp.Or(strings.Join(result.Errors, "; "), result.Result, result.Subtype))
		kind := cmp.Or(outageKinds[s.apiError], outageKinds[result.StartupFailure], exitreason.ClassifyStatus(result.APIErrorStatus))
		if kind == "" && s.apiError == "model_not_found" {
			return reply, fmt.Errorf("the model was not found, so correct agent.model: %s", detail)
		}
		if kind == "" {
			return reply, fmt.Errorf("the agent failed: %s", detail)
		}
		reply.Outage = &agent.Outage{Kind: kind, Detail: detail}
		if kind == agent.UsageLimit {
			reply.Outage.RetryAfter = max(time.Until(s.resetsAt), 0)
		}
		return reply, nil
	}
	if len(result.StructuredOutput) > agent.MaxResultBytes {
		return reply, exitreason.ErrResultTooLarge
	}
	if string(result.StructuredOutput) != "null" {
		reply.Result = result.StructuredOutput
	}
	return reply, nil
}

// outageKinds maps Claude Code's API error names and startup failure reasons to outage kinds.
var outageKinds = map[string]agent.OutageKind{
	"rate_limit": agent.UsageLimit, "billing_error": agent.UsageLimit,

	"authentication_failed": agent.Auth, "cloud_credential_error": agent.Auth, "oauth_org_not_allowed": agent.Auth,
	"account_on_hold": agent.Auth, "verification_required": agent.Auth,
	"org_signin_ended": agent.Auth, "org_config_refused": agent.Auth, "org_pin_mismatch": agent.Auth,
	"org_pin_api_key_conflict": agent.Auth, "provider_not_allowed": agent.Auth,
	"gateway_signin_required": agent.Auth, "gateway_access_denied": agent.Auth, "managed_settings_invalid": agent.Auth,
	"consumer_terms_review_in_terminal": agent.Auth, "consumer_terms_accept_on_web": agent.Auth,

	"server_error": agent.Unavailable, "overloaded": agent.Unavailable, "org_verify_failed": agent.Unavailable,
	"org_config_required_unavailable": agent.Unavailable, "remote_settings_required_unavailable": agent.Unavailable,
}
