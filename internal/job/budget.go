package job

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Usage is a cost in US dollars and the corresponding token counts.
type Usage struct {
	USD          float64 `json:"usd,omitempty"`
	InputTokens  int64   `json:"input_tokens,omitempty"`
	OutputTokens int64   `json:"output_tokens,omitempty"`
}

// Add returns s + o.
func (s Usage) Add(o Usage) Usage {
	return Usage{s.USD + o.USD, s.InputTokens + o.InputTokens, s.OutputTokens + o.OutputTokens}
}

// Sub returns s - o.
func (s Usage) Sub(o Usage) Usage { return s.Add(Usage{-o.USD, -o.InputTokens, -o.OutputTokens}) }

// RecordUsage stores the cumulative usage of the running step s, so that the usage survives a crash.
func (r *Record) RecordUsage(s Step, usage Usage, now time.Time) {
	if i := slices.IndexFunc(r.Running, s.hasSameKey); i >= 0 {
		r.incrementRevision(now)
		r.Running[i].Usage = usage
	}
}

// TotalUsage returns the job's usage, including running calls and previous attempts.
func (r *Record) TotalUsage() Usage {
	total := r.Usage
	for _, s := range r.Running {
		total = total.Add(s.Usage)
	}
	return total
}

// perIssueLimitUSD returns r.LimitUSD if set, and otherwise policy.PerIssueUSD.
func (r *Record) perIssueLimitUSD(policy Policy) float64 {
	return cmp.Or(r.LimitUSD, policy.PerIssueUSD)
}

func (r *Record) budgetUSD(policy Policy) float64 {
	return max(r.perIssueLimitUSD(policy)*float64(max(len(r.Tasks), 1)), r.RaisedLimitUSD)
}

// RemainingUSD returns the job's budget minus its total cost.
func (r *Record) RemainingUSD(policy Policy) float64 { return r.budgetUSD(policy) - r.TotalUsage().USD }

// IsOverBudget reports whether the job's budget is exhausted.
func (r *Record) IsOverBudget(policy Policy) bool { return r.RemainingUSD(policy) <= 0 }

func stopForBudget(r *Record, policy Policy) bool {
	if len(r.listCandidateSteps(policy)) == 0 {
		return false
	}
	r.raiseQuestion(AskBudget, fmt.Sprintf("the job has spent $%.2f of its $%.2f, and is not finished", r.Usage.USD, r.budgetUSD(policy)))
	return true
}

func applyBudgetAnswer(r *Record, a Answer, policy Policy) {
	extraUSD, _ := parseRaiseAmount(a.Text)
	// The amount is added to the current cost, regardless of how far the last call exceeded the budget.
	r.RaisedLimitUSD = r.Usage.USD + cmp.Or(extraUSD, r.perIssueLimitUSD(policy))
}

func parseRaiseAmount(text string) (float64, error) {
	if text == "" {
		return 0, nil
	}
	usd, err := strconv.ParseFloat(strings.TrimPrefix(text, "$"), 64)
	if err != nil || usd <= 0 || math.IsInf(usd, 0) || math.IsNaN(usd) {
		return 0, fmt.Errorf("%q is not an amount: expected a positive number of US dollars, as in `raise 5`", text)
	}
	return usd, nil
}
