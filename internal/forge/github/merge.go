package github

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/retry"
)

// mergeabilityNode holds the pull request fields that determine whether GitHub allows a merge.
type mergeabilityNode struct {
	ID, Title, State, HeadRefOid                 string
	Mergeable, MergeStateStatus                  string
	IsDraft, IsInMergeQueue, IsMergeQueueEnabled bool
	HeadRef                                      struct{ Target commitNode }
}

// MergePullRequest implements forge.PullRequestLifecycle. It checks mergeability first, because GitHub implicitly lets
// an admin's token bypass the branch rules. Repeating a successful merge is not an error.
func (f *Forge) MergePullRequest(ctx context.Context, number int, options forge.MergeOptions) (queued bool, err error) {
	p, err := f.waitForMergeability(ctx, number, options)
	if err != nil {
		return false, err
	}
	if p.State == "MERGED" || p.IsInMergeQueue {
		return p.IsInMergeQueue, nil
	}
	if err := f.applyMutations(ctx, p.buildMergeMutation(options)); err != nil {
		return false, f.translateMergeError(ctx, number, options, err)
	}
	return p.IsMergeQueueEnabled, nil
}

// maxMergeabilityReads limits polling to 16 s by default.
const maxMergeabilityReads = 7

// errStaleMergeability indicates that GitHub has not yet computed the pull request's mergeability.
var errStaleMergeability = fmt.Errorf("%w", forge.ErrUnavailable)

// waitForMergeability polls until mergeability is known, and returns an error if the merge is not possible. GitHub
// computes mergeability lazily, so the first read after a push has no result. Polling here avoids a retry by the
// caller, which would run the checks again.
func (f *Forge) waitForMergeability(ctx context.Context, number int, options forge.MergeOptions) (p *mergeabilityNode, err error) {
	err = retry.Do(ctx, retry.Backoff{InitialDelay: f.mergePollDelay, MaxAttempts: maxMergeabilityReads}, func() (shouldRetry bool, err error) {
		if p, err = f.readMergeability(ctx, number); err == nil {
			err = f.checkMergeable(ctx, number, p, options)
		}
		return errors.Is(err, errStaleMergeability), err
	})
	return p, err
}

// DequeuePullRequest implements forge.MergeQueue.
func (f *Forge) DequeuePullRequest(ctx context.Context, number int) error {
	p, err := f.readMergeability(ctx, number)
	if err != nil || !p.IsInMergeQueue {
		return err
	}
	return f.applyMutations(ctx, mutation{name: "dequeuePullRequest", input: struct {
		ID string `json:"id"`
	}{p.ID}})
}

func (f *Forge) readMergeability(ctx context.Context, number int) (p *mergeabilityNode, err error) {
	err = f.withFeatureFallback(func() (err error) {
		fields := "id title state headRefOid headRef {target {oid}} mergeable mergeStateStatus isDraft"
		if f.hasFeature(featureMergeQueues) {
			fields += " isInMergeQueue isMergeQueueEnabled"
		}
		p, err = queryItem[mergeabilityNode](ctx, f, kindPullRequest, number, fields)
		return err
	})
	return p, err
}

// checkMergeable returns an error if p cannot be merged with options.
func (f *Forge) checkMergeable(ctx context.Context, number int, p *mergeabilityNode, options forge.MergeOptions) error {
	// HeadRefOid lags behind the branch after a push.
	head := p.HeadRefOid
	if p.State == "OPEN" {
		head = cmp.Or(p.HeadRef.Target.Oid, head)
	}
	switch status := p.MergeStateStatus; {
	case head != options.HeadCommit:
		return fmt.Errorf("#%d: %w", number, forge.ErrHeadMoved)
	case head != p.HeadRefOid:
		return fmt.Errorf("%w: GitHub has not yet processed the last push to #%d", errStaleMergeability, number)
	case p.State == "MERGED" || p.IsInMergeQueue:
		return nil
	case p.State != "OPEN":
		return &forge.MergeBlockedError{Code: "closed", Reason: "the pull request is closed, and must be reopened"}
	case p.IsDraft || strings.HasPrefix(p.Title, draftPrefix):
		return &forge.MergeBlockedError{Code: "draft", Reason: "the pull request is a draft, and must be marked as ready"}
	case p.Mergeable == "CONFLICTING" || status == "DIRTY":
		return fmt.Errorf("#%d has conflicts: %w", number, forge.ErrBehind)
	case p.Mergeable != "MERGEABLE" || status == "UNKNOWN":
		return fmt.Errorf("%w: GitHub has not yet computed whether #%d can be merged", errStaleMergeability, number)
	case p.IsMergeQueueEnabled:
		// The status is about merging directly. The queue applies the rules itself.
		return nil
	case status == "BEHIND":
		return fmt.Errorf("#%d: %w", number, forge.ErrBehind)
	case status == "CLEAN" || status == "HAS_HOOKS" || status == "UNSTABLE":
		return nil
	}
	return f.explainBlockedMerge(ctx, number, p.HeadRefOid)
}

func (p *mergeabilityNode) buildMergeMutation(options forge.MergeOptions) mutation {
	type pinned struct {
		pullRequestInput
		Head string `json:"expectedHeadOid"`
	}
	target := pinned{pullRequestInput{p.ID}, options.HeadCommit}
	if p.IsMergeQueueEnabled {
		return mutation{name: "enqueuePullRequest", input: target}
	}
	type withMethod struct {
		pinned
		Method string `json:"mergeMethod"`
	}
	input := withMethod{target, strings.ToUpper(string(cmp.Or(options.Method, forge.MethodMerge)))}
	if options.Method == forge.MethodRebase {
		return mutation{name: "mergePullRequest", input: input}
	}
	return mutation{name: "mergePullRequest", input: struct {
		withMethod
		Title string `json:"commitHeadline,omitempty"`
		// Sent even if empty: GitHub's default message quotes the commit messages, which have not been sanitized.
		Message string `json:"commitBody"`
	}{input, options.Title.String(), options.Message.String()}}
}

// translateMergeError classifies mergeErr by its message or by reading mergeability again, because GitHub uses the
// same error type for every rejected merge.
func (f *Forge) translateMergeError(ctx context.Context, number int, options forge.MergeOptions, mergeErr error) error {
	var message string
	isRejected := hasGraphQLError(mergeErr, func(p graphQLError) bool {
		message = f.sanitizeMessage(p.Message)
		return p.Type == errorTypeUnprocessable || p.Type == errorTypeForbidden && matchMessage("protected branch")(p)
	})
	switch {
	case hasGraphQLError(mergeErr, matchMessage("head branch was modified")):
		return fmt.Errorf("#%d: %w", number, forge.ErrHeadMoved)
	case hasGraphQLError(mergeErr, matchMessage("base branch was modified")):
		return fmt.Errorf("%w: the base branch of #%d was updated during the merge", forge.ErrUnavailable, number)
	case isStackError(mergeErr):
		// The only API that merges a stacked pull request also merges all pull requests below it.
		return &forge.MergeBlockedError{Reason: "the pull request has been put in a stack on GitHub: merge it there, or unstack it", Manual: true}
	case !isRejected:
		return mergeErr
	case hasGraphQLError(mergeErr, matchMessage("are not allowed on this repository")):
		return f.explainDisallowedMethod(ctx, options.Method)
	case hasGraphQLError(mergeErr, matchMessage("can't be rebased")):
		return &forge.MergeBlockedError{Manual: true, Reason: "GitHub cannot rebase the branch's commits onto the base, as after a merge that resolved a conflict: " +
			"squash the pull request, or rebase the branch by hand"}
	}
	p, err := f.waitForMergeability(ctx, number, options)
	if err != nil {
		return err
	}
	if p.State == "MERGED" || p.IsInMergeQueue {
		return fmt.Errorf("%w: another merge of #%d was in progress", forge.ErrUnavailable, number)
	}
	if p.MergeStateStatus == "BLOCKED" {
		return f.explainBlockedMerge(ctx, number, p.HeadRefOid)
	}
	return &forge.MergeBlockedError{Code: "message " + message, Reason: message}
}

// explainDisallowedMethod returns a MergeBlockedError that names the merge methods which the repository allows.
func (f *Forge) explainDisallowedMethod(ctx context.Context, method forge.MergeMethod) error {
	isAllowed, err := queryRepository[map[forge.MergeMethod]bool](ctx, f, "squash: squashMergeAllowed merge: mergeCommitAllowed rebase: rebaseMergeAllowed")
	if err != nil {
		return err
	}
	var allowed []string
	for _, m := range []forge.MergeMethod{forge.MethodSquash, forge.MethodMerge, forge.MethodRebase} {
		if isAllowed[m] {
			allowed = append(allowed, fmt.Sprintf("%q", m))
		}
	}
	return &forge.MergeBlockedError{Code: "method", Reason: fmt.Sprintf("%s does not allow the merge method %q: set merge.method to %s, or allow %[2]q in the repository's settings",
		f.repo(), method, strings.Join(allowed, " or "))}
}
