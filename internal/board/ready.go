package board

import (
	"cmp"
	"fmt"
	"iter"
	"slices"
	"strings"
	"time"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/lazyregexp"
)

// IneligibleReason is the reason why an open issue is not ready.
type IneligibleReason string

// The reasons, in evaluation order.
const (
	ReasonPlan            IneligibleReason = "plan"
	ReasonClaimed         IneligibleReason = "claimed"
	ReasonNotLabeled      IneligibleReason = "not-labelled"
	ReasonHoldLabel       IneligibleReason = "unready-label"
	ReasonAssigned        IneligibleReason = "assigned"
	ReasonSubIssue        IneligibleReason = "sub-issue"
	ReasonBaseFix         IneligibleReason = "base-fix"
	ReasonCycle           IneligibleReason = "cycle"
	ReasonBlocked         IneligibleReason = "blocked"
	ReasonUnclearBlocker  IneligibleReason = "unclear-blocker"
	ReasonStarted         IneligibleReason = "started"
	ReasonNoRunnableTasks IneligibleReason = "nothing-left"
	ReasonEdited          IneligibleReason = "edited"
	ReasonRecentlyChanged IneligibleReason = "unsettled"
	ReasonBackoff         IneligibleReason = "backoff"
)

// Ineligibility is the reason why one issue is not ready, with a detail message.
type Ineligibility struct {
	Issue  issue.Key
	Reason IneligibleReason
	Detail string
}

// readinessChecks implements the Ready rule. Each test returns the detail message, or "" if its reason does not apply.
var readinessChecks = []struct {
	reason IneligibleReason
	test   func(Group, *node) string
}{
	{ReasonPlan, Group.checkPlan}, {ReasonClaimed, Group.checkClaimed}, {ReasonNotLabeled, Group.checkReadyLabel}, {ReasonHoldLabel, Group.checkHoldLabel},
	{ReasonAssigned, Group.checkAssigned}, {ReasonSubIssue, Group.checkParent}, {ReasonBaseFix, Group.checkBaseFix}, {ReasonCycle, Group.checkCycle}, {ReasonBlocked, Group.checkBlockers},
	{ReasonUnclearBlocker, Group.checkUnclearBlocker}, {ReasonStarted, Group.checkPreviousJob}, {ReasonNoRunnableTasks, Group.checkRunnableTasks},
	{ReasonEdited, Group.checkUntrustedEdit}, {ReasonRecentlyChanged, Group.checkSettleTime}, {ReasonBackoff, Group.checkBackoff},
}

// Ineligibilities yields every reason why the group is not ready, in the order of readinessChecks.
func (g Group) Ineligibilities() iter.Seq[Ineligibility] {
	return func(yield func(Ineligibility) bool) {
		for _, rule := range readinessChecks {
			for _, n := range g.roots {
				if detail := rule.test(g, n); detail != "" && !yield(Ineligibility{n.Key, rule.reason, detail}) {
					return
				}
			}
		}
	}
}

func formatIf(applies bool, format string, args ...any) string {
	if !applies {
		return ""
	}
	return fmt.Sprintf(format, args...)
}

const planDetail = "it is a partition plan, which is never implemented"

func (g Group) checkPlan(n *node) string {
	return formatIf(n.isPlan, "%s", cmp.Or(g.board.JobStatuses[n.Key].PlanDetail, planDetail))
}

func (g Group) checkClaimed(n *node) string {
	if claim := g.board.JobStatuses[n.Key].ClaimDetail; claim != "" {
		return claim
	}
	label := n.findFirstLabel(g.board.labels.InProgress, g.board.labels.InReview)
	return formatIf(label != "", "it is labelled %s", label)
}

func (g Group) checkReadyLabel(n *node) string {
	return formatIf(!n.HasLabel(g.board.labels.Ready), "it lacks the label %s", g.board.labels.Ready)
}

func (g Group) checkHoldLabel(n *node) string {
	label := g.board.labels.FindHoldLabel(n.Issue)
	return formatIf(label != "", "it is labelled %s", label)
}

func (g Group) checkParent(n *node) string {
	if g.board.hasPlanParent(n) && g.board.FindPlanOfPart(n.Key) == "" {
		return fmt.Sprintf("it runs with the part of the plan #%s whose slice names it", n.parent)
	}
	epic := g.board.findEpic(n)
	return formatIf(epic != nil && !g.contains(epic) && !g.board.runsAlone(n), "it runs with its epic, #%s", n.parent)
}

// runsAlone reports whether the sub-issue n gets a job of its own: under the status scheme, if its epic is partly done,
// and no enclosing epic is ready, on hold or claimed by a job.
func (b *Board) runsAlone(n *node) bool {
	for epic := b.findEpic(n); epic != nil; epic = b.findEpic(epic) {
		if epic.HasLabel(b.labels.Ready) || b.labels.FindHoldLabel(epic.Issue) != "" || b.JobStatuses[epic.Key].ClaimDetail != "" {
			return false
		}
	}
	epic := b.findEpic(n)
	hasClosedChild := slices.ContainsFunc(epic.children, func(child issue.Key) bool { return b.nodes[child] == nil })
	return b.labels.usesStatusScheme && (hasClosedChild || epic.findFirstLabel(b.labels.InProgress, b.labels.InReview) != "")
}

func (g Group) checkBaseFix(n *node) string {
	return formatIf(n.HasLabel(BaseFixLabel), "it is labelled base-fix")
}

func (g Group) checkCycle(n *node) string {
	if component := g.board.cycles[n.Key]; component != nil {
		refs := make([]Ref, len(component))
		for index, key := range component {
			refs[index] = Ref{Key: key}
		}
		return g.board.dependencies.describeCycle(n.Key, component) + g.board.describeOverride(n, refs)
	}
	dependencies := g.buildDependencyGraph()
	components := dependencies.findCycles()
	for _, m := range n.subtree {
		if component := components[m.Key]; component != nil && m.isTask() {
			return dependencies.describeCycle(m.Key, component)
		}
	}
	return ""
}

// maxListedBlockers is the maximum number of blockers in a detail message.
const maxListedBlockers = 10

func (g Group) checkBlockers(n *node) string {
	for _, m := range n.subtree {
		if m.BlockedReason != "" {
			return fmt.Sprintf("#%s %s", m.Key, m.BlockedReason)
		}
	}
	var details []string
	stack := g.FindStackParent()
	for _, ref := range g.listExternalBlockers(n) {
		state := g.board.States[ref]
		switch {
		case g.board.findOpenNode(ref) != nil && stack != "" && g.board.AllowStacking:
		case g.board.findOpenNode(ref) != nil && stack != "":
			details = append(details, fmt.Sprintf("%s is in review (--stack would start on #%s)", ref, stack))
		case ref.Repo == "" && g.board.JobStatuses[ref.Key].MergedIntoWrongBase:
			details = append(details, ref.String()+" was not merged into the base")
		case g.board.findUndelivered(ref) != nil:
			details = append(details, g.board.findUndelivered(ref).describeBlocker(ref))
		case g.board.findOpenNode(ref) != nil || state == Open:
			details = append(details, ref.String()+" is open")
		case state == NotPlanned:
			details = append(details, ref.String()+" was closed as not planned")
		case state != Closed:
			details = append(details, ref.String()+" cannot be read")
		}
	}
	if more := len(details) - maxListedBlockers; more > 0 {
		details = append(details[:maxListedBlockers], fmt.Sprintf("and %d more", more))
	}
	return formatIf(len(details) > 0, "its blocker %s%s", strings.Join(details, ", "), g.board.describeOverride(n, g.listPendingBlockers()))
}

func (g Group) checkUnclearBlocker(n *node) string {
	for _, m := range n.subtree {
		if m.bodyLinks.UnclearBlocker != "" {
			return fmt.Sprintf("#%s declares a blocker that names no issue: %q", m.Key, m.bodyLinks.UnclearBlocker)
		}
	}
	return ""
}

var issueBranchPattern = lazyregexp.Regexp(`(?i)(?:^|/)issue-([1-9]\d*)(?:$|[-_/])`)

// ParseIssueBranch returns the issue of a branch with the name issue-<n>, which people and other tools use, or "".
func ParseIssueBranch(branch string) issue.Key {
	if match := issueBranchPattern().FindStringSubmatch(branch); match != nil {
		return issue.Key(match[1])
	}
	return ""
}

func (g Group) checkPreviousJob(n *node) string {
	status := g.board.JobStatuses[n.Key]
	detail := status.PreviousJobDetail
	for _, pr := range n.PullRequests {
		if g.board.IssueForBranch(pr.Head) == n.Key || ParseIssueBranch(pr.Head) == n.Key {
			detail = fmt.Sprintf("its pull request %s is %s", g.board.PullRequestPrefix.FormatRef(pr.Number), pr.State)
		}
	}
	return formatIf(detail != "" && !status.Released && !g.board.IsRestarted(n.Key), "%s; `drover release %s` lets it be taken again", detail, n.Key)
}

func (g Group) checkRunnableTasks(n *node) string {
	if n.isTask() {
		return ""
	}
	if !slices.ContainsFunc(n.subtree, (*node).isTask) {
		return "all its sub-issues are closed"
	}
	exclusions, dependents := g.findExclusions(), g.buildDependencyGraph().reversed()
	blocked := map[issue.Key]bool{}
	for m, reason := range exclusions {
		if reason != "" && m.isTask() {
			dependents.visitPostorder(m.Key, blocked, new([]issue.Key))
		}
	}
	isRunnable := func(m *node) bool { return m.isTask() && !blocked[m.Key] }
	return formatIf(!slices.ContainsFunc(n.subtree, isRunnable), "each of its open sub-issues is held, or waits for one that is")
}

func (g Group) checkUntrustedEdit(n *node) string {
	b := g.board
	if !n.HasLabel(b.labels.Ready) {
		return ""
	}
	// An issue template can add any label to an untrusted user's issue.
	labelEvent, _ := n.findLabelEvent(b.labels.Ready)
	if labelEvent.Actor != "" && labelEvent.Actor == n.Author && !b.Writers[n.Author] {
		return fmt.Sprintf("%s, who has no write access, wrote and labelled it; a writer must apply the label again", n.Author)
	}
	editor, edited := b.Writers.FindUntrustedEdit(n.Issue, labelEvent.CreatedAt)
	return formatIf(edited, "%s, who has no write access, changed its text after it was labelled; read it, and apply the label again", editor)
}

func (g Group) checkSettleTime(n *node) string {
	b := g.board
	if n.HasLabel(PartLabel) && b.FindPlanOfPart(n.Key) != "" { // drover created the part when it was due, from a partition that a user approved
		return ""
	}
	changedAt := b.labels.ReadyLabelTime(n.Issue)
	for _, m := range n.subtree {
		if c, ok := m.findLatestEvent(func(c IssueEvent) bool { return c.Kind == EventLinked }); ok && c.CreatedAt.After(changedAt) {
			changedAt = c.CreatedAt
		}
	}
	remaining := changedAt.Add(b.SettleTime).Sub(b.Now)
	return formatIf(b.SettleTime > 0 && remaining > 0, "its label or links changed recently; it settles in %s", roundUpToSecond(remaining))
}

func (g Group) checkBackoff(n *node) string {
	remaining := g.board.JobStatuses[n.Key].RetryAt.Sub(g.board.Now)
	return formatIf(remaining > 0, "it failed before starting; the next attempt is in %s", roundUpToSecond(remaining))
}

func roundUpToSecond(d time.Duration) time.Duration {
	return (d + time.Second - 1).Truncate(time.Second)
}
