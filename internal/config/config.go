// Package config loads drover's settings: the defaults, overridden by the user's file, overridden by the checkout's
// file. It never reads a branch that an agent wrote.
package config

import (
	"time"

	"github.com/drover/drover/internal/pricing"
)

// The allowed values of the enumerated keys.
const (
	ForgeGitHub = "github"
	ForgeGitLab = "gitlab"
	ForgeAzure  = "azure"
	ForgeGitea  = "gitea"
	ForgeLocal  = "local"

	SchemePlain  = "plain"
	SchemeStatus = "status"

	AgentClaude  = "claude"
	AgentCodex   = "codex"
	AgentACP     = "acp"
	AgentCommand = "command"

	RespondToAll      = "all"
	RespondToMentions = "mentions"

	ConventionAuto         = "auto"
	ConventionConventional = "conventional"
	ConventionNone         = "none"

	SandboxOn  = "on"
	SandboxOff = "off"
)

// Config holds every setting. Each setting is documented in descriptions.go.
type Config struct {
	Base        string              `toml:"base"` // empty for the remote's default branch
	Parallel    int                 `toml:"parallel"`
	Branch      string              `toml:"branch"`
	Forge       Forge               `toml:"forge"`
	Labels      Labels              `toml:"labels"`
	Agent       Agent               `toml:"agent"`
	Workspace   Workspace           `toml:"workspace"`
	Sandbox     Sandbox             `toml:"sandbox"`
	Services    map[string]Service  `toml:"services"`
	Pickup      Pickup              `toml:"pickup"`
	Budget      Budget              `toml:"budget"`
	Prices      pricing.Table       `toml:"prices"`
	Guards      Guards              `toml:"guards"`
	Areas       map[string][]string `toml:"areas"`
	Commit      Commit              `toml:"commit"`
	PullRequest PullRequest         `toml:"pull_request"`
	Merge       Merge               `toml:"merge"`
	Notify      Notify              `toml:"notify"`
	Fleet       Fleet               `toml:"fleet"`

	// Files lists the config files that were read, in ascending precedence.
	Files []string `toml:"-"`
}

// Forge configures the host of issues and pull requests. Empty fields are detected from the origin remote.
type Forge struct {
	Kind    string `toml:"kind"`
	URL     string `toml:"url"`  // the forge's base URL, without the repository
	Repo    string `toml:"repo"` // owner/name
	Project int    `toml:"project"`
	CAFile  string `toml:"ca_file"` // an absolute path
	// AppID and PrivateKeyFile, an absolute path, make drover authenticate as a GitHub App.
	AppID          int    `toml:"app_id"`
	PrivateKeyFile string `toml:"private_key_file"`
}

// Labels names the status labels. An empty name selects the default of Scheme.
type Labels struct {
	Scheme     string   `toml:"scheme"`
	Ready      string   `toml:"ready"`
	InProgress string   `toml:"in_progress"`
	InReview   string   `toml:"in_review"`
	NeedsHuman string   `toml:"needs_human"`
	Hold       []string `toml:"hold"`
}

// HasDefaultNames reports whether the scheme and the status labels' names are all left at their defaults.
func (l Labels) HasDefaultNames() bool {
	return l.Scheme == SchemePlain && l.Ready+l.InProgress+l.InReview+l.NeedsHuman == ""
}

// Commit configures the messages of drover's commits and the titles of its pull requests.
type Commit struct {
	Convention string   `toml:"convention"`
	SignOff    bool     `toml:"sign_off"`
	Trailers   []string `toml:"trailers"` // each is "Key: value"
}

// PullRequest configures drover's behavior on its pull requests.
type PullRequest struct {
	RespondTo string   `toml:"respond_to"`
	Reviewers []string `toml:"reviewers"`
	Assignees []string `toml:"assignees"`
	Labels    []string `toml:"labels"`
}

// Workspace holds the setup, format, check and lint commands, which run through sh -c.
type Workspace struct {
	Setup       string   `toml:"setup"`
	SetupInputs []string `toml:"setup_inputs"` // doublestar globs
	SetupEnv    []string `toml:"setup_env"`
	Format      string   `toml:"format"`
	Checks      []string `toml:"checks"`
	Lint        string   `toml:"lint"`
	Copy        []string `toml:"copy"` // relative to the checkout
	// If zero, CheckTimeout defaults to agent.timeout and MaxParallelChecks to parallel.
	CheckTimeout      Duration `toml:"check_timeout"`
	MaxParallelChecks int      `toml:"max_parallel_checks"`
}

// Sandbox configures the isolation of agent calls, setup and checks.
type Sandbox struct {
	Mode        string   `toml:"mode"`
	Writable    []string `toml:"writable"` // absolute paths
	Network     string   `toml:"network"`
	AllowHosts  []string `toml:"allow_hosts"`
	AllowPorts  []int    `toml:"allow_ports"`
	MaxTempMB   int      `toml:"max_temp_mb"`
	MaxMemoryMB int      `toml:"max_memory_mb"`
}

// Pickup holds the limits and intervals of a scheduler cycle.
type Pickup struct {
	Limit         int      `toml:"limit"`
	MaxOpen       int      `toml:"max_open"`
	SettleDelay   Duration `toml:"settle"`
	MaxIssues     int      `toml:"max_issues"`
	MaxBatch      int      `toml:"max_batch"`
	MaxFailures   int      `toml:"max_failures"`
	PollInterval  Duration `toml:"poll"`
	LeaseDuration Duration `toml:"lease"`
	Backoff       Duration `toml:"backoff"`
}

// Budget holds the limits on spending, in US dollars.
type Budget struct {
	PerIssue float64 `toml:"per_issue"`
	PerDay   float64 `toml:"per_day"`
}

// Guards lists the paths whose changes are pre-approved.
type Guards struct {
	Allow []string `toml:"allow"` // doublestar globs
}

// Merge configures automatic merging and the merge method.
type Merge struct {
	Auto      bool     `toml:"auto"`
	Method    string   `toml:"method"`
	Stack     bool     `toml:"stack"`
	BaseFix   bool     `toml:"base_fix"`
	CIGrace   Duration `toml:"ci_grace"`
	CITimeout Duration `toml:"ci_timeout"`
}

// Notify configures the recipients of a cycle's report. Package notify validates it.
type Notify struct {
	Email   string `toml:"email"`
	From    string `toml:"from"`
	SMTP    string `toml:"smtp"`
	Webhook string `toml:"webhook"`
}

// Default returns the default settings, which the config files override.
func Default() Config {
	return Config{
		Parallel: 4,
		Branch:   "drover/{issue}-{slug}",
		Labels:   Labels{Scheme: SchemePlain},
		Agent:    Agent{Kind: AgentClaude, Timeout: Duration{time.Hour}, IdleTimeout: Duration{15 * time.Minute}},
		Sandbox:  Sandbox{Mode: SandboxOn, Network: NetworkRestricted, MaxTempMB: 4096},
		Pickup: Pickup{
			Limit: 3, MaxOpen: 10, MaxIssues: 10, MaxBatch: 1, MaxFailures: 3,
			SettleDelay:   Duration{10 * time.Minute},
			PollInterval:  Duration{30 * time.Second},
			LeaseDuration: Duration{10 * time.Minute},
			Backoff:       Duration{10 * time.Minute},
		},
		Fleet:       Fleet{Namespace: "default", TaskQueue: "drover", Heartbeat: Duration{20 * time.Second}},
		Budget:      Budget{PerIssue: 10, PerDay: 100},
		Commit:      Commit{Convention: ConventionAuto},
		PullRequest: PullRequest{RespondTo: RespondToAll},
		Merge:       Merge{Method: "squash", CIGrace: Duration{time.Minute}, CITimeout: Duration{2 * time.Hour}},
	}
}
