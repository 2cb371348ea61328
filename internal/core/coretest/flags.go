package coretest

import (
	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/job"
)

// settings holds the configuration and the flags of one process.
type settings struct {
	config.Config
	secrets       []string
	isPrepareOnly bool
	limitUSD      float64
	answer        func(*job.Record) string
	confirmIssues func(offered []issue.Key) []issue.Key
}

// Flag is a command-line flag. A command without WithTerminal runs as with --auto.
type Flag func(*settings)

// The flags without a value.
var (
	WithMerge      Flag = func(s *settings) { s.Merge.Auto = true }
	WithoutMerge   Flag = func(s *settings) { s.Merge.Auto = false }
	WithStack      Flag = func(s *settings) { s.Merge.Stack = true }
	WithoutStack   Flag = func(s *settings) { s.Merge.Stack = false }
	WithBaseFix    Flag = func(s *settings) { s.Merge.BaseFix = true }
	WithoutBaseFix Flag = func(s *settings) { s.Merge.BaseFix = false }
	WithPrepare    Flag = func(s *settings) { s.isPrepareOnly = true }
)

// WithBase is --base.
func WithBase(branch string) Flag { return func(s *settings) { s.Base = branch } }

// WithParallel is --parallel.
func WithParallel(count int) Flag { return func(s *settings) { s.Parallel = count } }

// WithMaxIssues is --max-issues.
func WithMaxIssues(count int) Flag { return func(s *settings) { s.Pickup.MaxIssues = count } }

// WithMaxBatch is --max-batch.
func WithMaxBatch(count int) Flag { return func(s *settings) { s.Pickup.MaxBatch = count } }

// WithCostLimit is --cost-limit.
func WithCostLimit(usd float64) Flag {
	return func(s *settings) { s.Budget.PerIssue, s.limitUSD = usd, usd }
}

// WithTerminal makes the command interactive. answer returns the line that the user types in reply to the question of
// a record, or "" to answer later.
func WithTerminal(answer func(*job.Record) string) Flag {
	return func(s *settings) { s.answer = answer }
}

// WithConfirmation makes an interactive pickup start only the issues that confirm returns, instead of all.
func WithConfirmation(confirm func(offered []issue.Key) []issue.Key) Flag {
	return func(s *settings) { s.confirmIssues = confirm }
}
