package forge

import "context"

// PushSample describes the pushes that drover will make.
type PushSample struct {
	Branch                                  string // the name of a job's branch
	AuthorName, AuthorEmail, CommitterEmail string
	IsSigned                                bool
}

// PushRuleChecker is an optional interface for evaluating server-side push rules, which `git push --dry-run` does not
// run.
type PushRuleChecker interface {
	// CheckPushRules fails, naming each rule and its fix, if the server would reject sample.
	// warnings name the rules that it cannot evaluate in advance.
	CheckPushRules(ctx context.Context, sample PushSample) (warnings []string, err error)
}
