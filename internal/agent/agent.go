// Package agent defines the interface to coding agents. Each adapter handles one program's flags and output format.
// The caller provides workspaces, sandboxing, timeouts, logging and result validation for all adapters.
package agent

import (
	"context"
	"encoding/json"
	"io"
	"net"
	"time"

	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/pricing"
)

// Agent runs one kind of coding agent. It is safe for concurrent use.
type Agent interface {
	// CheckSetup locates the program without running it and, if possible, returns a short description of the login that
	// is billed for model. The error includes the fix.
	CheckSetup(model string) (login string, err error)
	// Run executes one call. Reply.Usage is valid even if the error is non-nil. An outage is returned in Reply.Outage
	// with a nil error. The error message is shown to the user as the cause. Run returns soon after ctx is canceled.
	Run(ctx context.Context, call Call, host Host) (Reply, error)
}

// SecretSource is an optional interface of an Agent that lists the credentials in use, so that they are never
// published.
type SecretSource interface {
	ListSecrets() []string
}

// Call is one invocation of an agent.
type Call struct {
	Role     string
	Issue    issue.Key
	ReadOnly bool
	// Unconfined is set where the Host runs programs without a sandbox.
	Unconfined bool
	Model      string // empty for the agent's own default
	Prompt     string
	Schema     json.RawMessage // the JSON Schema of the result
	BudgetUSD  float64         // the cost limit of the call; 0 for no limit
	Prices     pricing.Table   // used if the agent reports token counts but no cost
	// DenyRules are enforced as far as the agent's program allows. Prompt also states them.
	DenyRules []DenyRule
	// PathRules are the instructions that Prompt only lists, for a program that can show them on a matching file access.
	PathRules  []PathRule
	MCPServers MCPServers
	// ChangedFiles are the paths that differ from the trusted commit.
	ChangedFiles []string
	// EnvNames are the names of the variables that the Host may set for a program.
	EnvNames []string
}

// PathRule is an instruction for the files that match one of Globs, which are relative to the workspace.
type PathRule struct {
	Globs []string
	Text  string
}

// Host is the execution environment of a call.
type Host interface {
	// Dir returns the absolute path at which this process can read the workspace.
	Dir() string
	// WorkingDir is the absolute path at which the program sees the workspace.
	WorkingDir() string
	// Home returns the program's home directory, which starts empty and is removed after the call. The program can write
	// to the directory, so its files must be read through os.Root.
	Home() string
	// Exec runs p in the sandbox and returns when p and all its descendants have exited. Canceling ctx kills them. A
	// non-zero exit status is returned as an error that includes the tail of standard error.
	Exec(ctx context.Context, p Program) error
	// DialLoopback connects to a port on the loopback of the program that Exec is running.
	DialLoopback(ctx context.Context, port int) (net.Conn, error)
	// LogLine appends line, an agent message or action, to the call's log.
	LogLine(line string)
	// LogDetail appends text, such as a tool's output, to the call's transcript. The Host redacts and truncates text.
	LogDetail(text string)
	// ReportUsage reports the call's cumulative usage.
	ReportUsage(Usage)
}

// Program is a program to be run by a Host.
type Program struct {
	Argv  []string  // Argv[0] is absolute, or a path in the workspace
	Env   []string  // NAME=value, on top of the allow-listed environment
	Stdin io.Reader // nil for no input. Exec does not wait for a blocked Read
	// Stdout receives the program's output. If Stdout is nil, the output goes to the call's log, as standard error
	// always does. The Host kills a program that prints a line longer than MaxLineBytes.
	Stdout    io.Writer
	ReadPaths []string // additional paths that the program may read and execute
	// Hosts are additional destinations allowed through the sandbox's proxy, in the format of sandbox.allow_hosts.
	Hosts []string
	// Ports are ports on this machine's 127.0.0.1 that the program may connect to at the same address.
	Ports []int
}

// MaxLineBytes is the maximum length of a line of agent output.
const MaxLineBytes = 64 << 20

// MaxResultBytes is the maximum size of a result.
const MaxResultBytes = 1 << 20

// Reply is the outcome of a call.
type Reply struct {
	Result json.RawMessage // not yet validated; nil if the agent returned no result
	// ResultWrittenAt is the time at which Result was written. It is set, together with an error, if the program was
	// killed after writing a non-final result. The caller decides whether to accept that result.
	ResultWrittenAt time.Time
	Usage           Usage
	Outage          *Outage
	// Unmetered is true if the agent ran but reported no usage.
	Unmetered bool
}

// Usage is the cost and token counts of a call.
type Usage struct {
	CostUSD      float64
	InputTokens  int64 // includes cached tokens
	OutputTokens int64
}

// OutageKind is the reason that an agent is temporarily unusable.
type OutageKind string

// The kinds of outage.
const (
	UsageLimit  OutageKind = "usage_limit"
	Auth        OutageKind = "auth"
	Unavailable OutageKind = "unavailable"
)

// MaxOutageWait is the maximum delay before a retry after an outage.
const MaxOutageWait = 31 * 24 * time.Hour

// Outage is a provider or login failure that is not caused by the job. It is detected only from structured events,
// never from text that an agent might be quoting.
type Outage struct {
	Kind       OutageKind
	RetryAfter time.Duration // 0 if the agent reported no retry time
	Detail     string
}
