// Package budget enforces the daily limit on spending, across all repositories and processes that share a state
// directory.
package budget

import (
	"fmt"
	"time"
)

// Limiter compares today's total in SpendLog with PerDayUSD.
type Limiter struct {
	SpendLog  *SpendLog
	PerDayUSD float64
}

// Exhaustion describes a daily budget that has no remainder.
type Exhaustion struct {
	RetryAfter time.Duration // until midnight, local time
	Detail     string        // the total and the limit
}

func (e *Exhaustion) Error() string { return "today's budget is spent: " + e.Detail }

// CheckDailyBudget returns the remainder of today's budget, or an Exhaustion if there is none.
func (l *Limiter) CheckDailyBudget() (remainingUSD float64, exhaustion *Exhaustion, err error) {
	totalUSD, err := l.SpendLog.ReadTodayTotal()
	if err != nil {
		return 0, nil, fmt.Errorf("read today's spend log: %w", err)
	}
	if totalUSD < l.PerDayUSD {
		return l.PerDayUSD - totalUSD, nil, nil
	}
	return 0, &Exhaustion{
		RetryAfter: time.Until(StartOfToday().AddDate(0, 0, 1)),
		Detail:     fmt.Sprintf("$%.2f of $%.2f (budget.per_day)", totalUSD, l.PerDayUSD),
	}, nil
}

// DescribeExhaustion returns a message if the daily budget is exhausted or cannot be read, and otherwise "".
func (l *Limiter) DescribeExhaustion() string {
	switch _, exhaustion, err := l.CheckDailyBudget(); {
	case err != nil:
		return err.Error()
	case exhaustion != nil:
		return exhaustion.Error()
	}
	return ""
}

// StartOfToday returns the most recent midnight in local time.
func StartOfToday() time.Time {
	year, month, day := time.Now().Date()
	return time.Date(year, month, day, 0, 0, 0, 0, time.Local)
}
