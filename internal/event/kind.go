package event

// Kind identifies what an event reports. The values appear in `--log-format json`, and are stable.
type Kind string

// The kinds of event.
const (
	// Message is a line of a command's own output, such as a summary or an error.
	Message Kind = "message"

	JobStarted         Kind = "job.started"
	JobOutcome         Kind = "job.outcome"
	JobSkipped         Kind = "job.skipped"
	JobError           Kind = "job.error"
	JobNotice          Kind = "job.notice"
	IssueSkipped       Kind = "issue.skipped"
	IssueCreated       Kind = "issue.created"
	IssueWarning       Kind = "issue.warning"
	PlanChanged        Kind = "plan.changed"
	PlanError          Kind = "plan.error"
	CallStarted        Kind = "call.started"
	CallFinished       Kind = "call.finished"
	CallWarning        Kind = "call.warning"
	AgentLogin         Kind = "agent.login"
	AgentFallback      Kind = "agent.fallback"
	ReviewFinding      Kind = "review.finding"
	FeedbackReceived   Kind = "feedback.received"
	AnswerReceived     Kind = "answer.received"
	AnswerInvalid      Kind = "answer.invalid"
	FileOmitted        Kind = "file.omitted"
	HostsRefused       Kind = "network.refused"
	ChecksPassed       Kind = "checks.passed"
	ChecksFailed       Kind = "checks.failed"
	ChecksRerun        Kind = "checks.rerun"
	ChecksFlaky        Kind = "checks.flaky"
	SetupFailed        Kind = "setup.failed"
	BaseFailing        Kind = "base.failing"
	BranchUpdated      Kind = "branch.updated"
	BranchConflict     Kind = "branch.conflict"
	OverlapFound       Kind = "branch.overlap"
	BranchKept         Kind = "branch.kept"
	ResolutionWarning  Kind = "resolution.warning"
	PullRequestWritten Kind = "pull_request.written"
	MergeProgress      Kind = "merge.progress"
	CIFailed           Kind = "ci.failed"
	CIRerun            Kind = "ci.rerun"
	ClaimError         Kind = "claim.error"
	StepError          Kind = "step.error"
	DocumentWarning    Kind = "document.warning"
	SchedulerStarted   Kind = "scheduler.started"
	SchedulerError     Kind = "scheduler.error"
	RequestDelayed     Kind = "request.delayed"
	StateWarning       Kind = "state.warning"
	NotificationError  Kind = "notification.error"
	WorkerStarted      Kind = "worker.started"
	WorkerFinished     Kind = "worker.finished"
	WorkerError        Kind = "worker.error"
)

// PullRequestURL is the key of the attribute that holds the URL of a pull request.
const PullRequestURL = "pull_request_url"
