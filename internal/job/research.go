package job

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
)

// ResearchDepth is the thoroughness of a research call.
type ResearchDepth int

// ResearchDepth values.
const (
	Quick ResearchDepth = iota + 1
	Standard
	Deep
)

func (d ResearchDepth) String() string { return [...]string{"", "quick", "standard", "deep"}[d] }

// ResearchMode is one research topic and its depth.
type ResearchMode struct {
	Name  string
	Depth ResearchDepth
	// Transitive extends codebase-impact to indirect callers.
	Transitive bool
}

func (m ResearchMode) String() string {
	if m.Transitive {
		return fmt.Sprintf("%s (%s, transitive)", m.Name, m.Depth)
	}
	return fmt.Sprintf("%s (%s)", m.Name, m.Depth)
}

const impactMode = "codebase-impact"

var modesByType = map[IssueType][]string{
	Bug:      {"symptom-trace", "root-cause", impactMode},
	Feature:  {impactMode, "feature-design", "architecture"},
	Refactor: {"current-state", "refactoring-strategy", "migration-path"},
	QA:       {impactMode},
	Docs:     {impactMode},
	Infra:    {impactMode, "risk-assessment"},
}

// smallEpicTaskCount is the maximum number of tasks in a small epic.
const smallEpicTaskCount = 2

// ResearchModes returns the research modes for issue, or nil if issue needs no research.
func (r *Record) ResearchModes(key issue.Key) []ResearchMode {
	if r.Epic != nil && key == r.Issue {
		depth := r.epicDepth()
		return []ResearchMode{{Name: impactMode, Depth: depth}, {Name: "risk-assessment", Depth: depth}}
	}
	p := r.Task(key).Profile
	tier := p.Tier()
	if tier == 1 && (p.IsOneLineEdit || r.Epic != nil) {
		return nil
	}
	var modes []ResearchMode
	for _, name := range modesByType[p.Type] {
		modes = append(modes, ResearchMode{Name: name, Depth: max(p.Risk, ResearchDepth(tier))})
	}
	if tier == 1 {
		return modes
	}
	extra := Quick
	if tier == 3 {
		extra = Deep
		modes = append(slices.DeleteFunc(modes, func(m ResearchMode) bool { return m.Name == impactMode }), ResearchMode{impactMode, Deep, true})
	}
	return append(modes, ResearchMode{Name: "requirements-elicitation", Depth: extra}, ResearchMode{Name: "similar-implementation", Depth: extra})
}

func (r *Record) epicDepth() ResearchDepth {
	epic := r.Epic.Profile
	specified := !slices.ContainsFunc(r.Tasks, func(t Task) bool { return !t.isExcluded() && (!t.HasCriteria || t.Tier() > 1) })
	switch {
	case epic.hasSignal(SeveralModules) || epic.IsNovel:
		return Deep
	case len(r.Tasks) <= smallEpicTaskCount || specified:
		return max(epic.Risk, Quick)
	}
	return max(epic.Risk, Standard)
}

// Analysis holds the research, answers and spec of an issue, produced before implementation.
type Analysis struct {
	Profile
	// Research is nil until the issue's own research is done.
	Research *ResearchReport `json:"research,omitempty"`
	// Files are the paths that the work is expected to change.
	Files []string `json:"files,omitempty"`
	// Blockers lists the open issues outside the job that research identified as dependencies.
	Blockers []board.Ref `json:"blockers,omitempty"`
	// OpenQuestions lists the unanswered research questions, and Assumptions the questions whose defaults were accepted.
	OpenQuestions []ClarificationQuestion `json:"open_questions,omitempty"`
	Assumptions   []ClarificationQuestion `json:"assumptions,omitempty"`
	// Answers lists the users' answers, which are passed to the issue's agents.
	Answers  []string `json:"answers,omitempty"`
	Spec     Spec     `json:"spec,omitzero"`
	Attempts int      `json:"attempts,omitempty"` // calls that have finished, in any role
}

// ResearchReport is a researcher's report.
type ResearchReport struct {
	Summary     string `json:"summary,omitempty"`
	Conventions string `json:"conventions,omitempty"`
	BlastRadius string `json:"blast_radius,omitempty"`
}

// TaskFiles is the files that an epic's shared research expects one task to change.
type TaskFiles struct {
	Issue issue.Key `json:"issue"`
	Files []string  `json:"files"`
}

// Analysis returns the analysis of the task for issue, or of the epic if issue is not a task.
func (r *Record) Analysis(key issue.Key) *Analysis {
	if t := r.Task(key); t != nil {
		return &t.Analysis
	}
	return &r.Epic.Analysis
}

// Epic holds the job state that applies to the epic as a whole.
type Epic struct {
	// SubIssues lists the epic's open direct sub-issues, which a partition distributes among the parts.
	SubIssues []issue.Key `json:"sub_issues,omitempty"`
	Analysis
	BlockedReason string `json:"blocked_reason,omitempty"` // why the researcher or spec writer needs user input
}

// listPendingIssues returns the issues of the pending tasks, preceded by the epic if any task is pending.
func (r *Record) listPendingIssues() []issue.Key {
	var issues []issue.Key
	for _, t := range r.TasksInState(TaskPending) {
		issues = append(issues, t.Issue)
	}
	if r.Epic == nil || len(issues) == 0 {
		return issues
	}
	return append([]issue.Key{r.Issue}, issues...)
}

func (r *Record) isResearched(key issue.Key) bool {
	return r.Analysis(key).Research != nil || len(r.ResearchModes(key)) == 0
}

func listResearchSteps(r *Record, _ Policy) []Step {
	var steps []Step
	for _, key := range r.listPendingIssues() {
		if !r.isResearched(key) {
			steps = append(steps, Step{Kind: Research, TaskKey: key, Attempt: r.Analysis(key).Attempts})
		}
	}
	return steps
}

// recordAnalysisAttempt counts a researcher or spec writer call, records any failure, and reports whether c is usable.
func (r *Record) recordAnalysisAttempt(s Step, c AgentResult) bool {
	r.Analysis(s.TaskKey).Attempts++
	task := r.Task(s.TaskKey)
	switch {
	case c.isAborted():
	case c.Failure != "" && task == nil:
		r.markFailed(fmt.Sprintf("the %s failed: %s", s.Role(), c.Failure))
	case c.Failure != "":
		task.State, task.Reason = TaskFailed, fmt.Sprintf("the %s failed: %s", s.Role(), c.Failure)
	case c.Status != Blocked && c.BlockingQuestion == "": // a partial report is usable
		return true
	case task == nil:
		r.Epic.BlockedReason = c.blockingReason()
	default:
		task.State, task.Reason = TaskBlocked, c.blockingReason()
	}
	return false
}

func (r *Record) applyResearchResult(s Step, c AgentResult) {
	analysis := r.Analysis(s.TaskKey)
	if r.recordBlockers(s.TaskKey, c.BlockedBy); len(analysis.Blockers) > 0 { // the blockers explain the status, so no question is needed
		c.Status, c.BlockingQuestion = Done, ""
	}
	if !r.recordAnalysisAttempt(s, c) {
		return
	}
	analysis.Research = &ResearchReport{Summary: c.Summary, Conventions: c.Conventions, BlastRadius: c.BlastRadius}
	analysis.OpenQuestions = c.Questions
	analysis.addSignals(c.Signals...)
	analysis.addExpectedFiles(c.Files)
	for _, expected := range c.TaskFiles {
		if t := r.Task(expected.Issue); t != nil && r.Task(s.TaskKey) == nil && !t.isStarted() {
			t.addExpectedFiles(expected.Files)
		}
	}
}

func (s *Analysis) addExpectedFiles(files []string) {
	s.Files = slices.Compact(slices.Sorted(slices.Values(append(s.Files, files...))))
	s.addSignals(detectFileSignals(s.Files)...)
}

func (r *Record) isEpicBlocked() bool { return r.Epic != nil && r.Epic.BlockedReason != "" }

func stopForBlockedEpic(r *Record, _ Policy) bool {
	if !r.isEpicBlocked() {
		return false
	}
	r.raiseQuestion(AskBlocked, r.Epic.BlockedReason)
	return true
}

func (r *Record) applyEpicAnswer(a Answer) {
	epic := r.Epic
	switch a.Choice {
	case Retry:
		epic.recordAnswer(epic.BlockedReason, a)
	case Skip: // the tasks continue without the blocked call
		epic.Spec.Written = epic.Research != nil
		epic.Research = cmp.Or(epic.Research, &ResearchReport{})
	default:
		for _, t := range r.TasksInState(TaskPending) {
			t.State, t.Reason = TaskManual, "a person has taken the epic over"
		}
	}
	epic.BlockedReason = ""
}

func (s *Analysis) recordAnswer(reason string, a Answer) {
	s.Answers = append(s.Answers, fmt.Sprintf("An earlier attempt stopped because %s\nThe maintainers' answer: %s", reason, cmp.Or(a.Text, "try again")))
}
