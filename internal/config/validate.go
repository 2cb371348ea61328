package config

import (
	"fmt"
	"maps"
	"math"
	"net/url"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/drover/drover/internal/board"
)

// maxParallel is the upper bound of parallel, so that a typo cannot start thousands of agents.
const maxParallel = 256

// Validate returns an error for the first invalid setting.
func (c Config) Validate() error {
	if p := c.findFirstError(); p != nil {
		return p
	}
	return nil
}

// validationError describes the invalid value of one key.
type validationError struct{ key, message string }

func (p *validationError) Error() string { return p.key + " " + p.message }

// validator records the first validation error.
type validator struct{ firstErr *validationError }

func (a *validator) require(ok bool, key, format string, args ...any) {
	if !ok && a.firstErr == nil {
		a.firstErr = &validationError{key, fmt.Sprintf(format, args...)}
	}
}

func (a *validator) requireOneOf(key, value string, valid []string) {
	a.require(slices.Contains(valid, value), key, "is %q, but must be one of: %s", value, strings.Join(valid, ", "))
}

func (a *validator) validateChoice(key, value string) {
	a.requireOneOf(key, value, Describe(key).Choices)
}

func (c Config) findFirstError() *validationError {
	var a validator
	a.validateBranches(c.Base, c.Branch)
	a.validateForge(c.Forge)
	a.validateLabels(c.Labels)
	a.validateAgent(c.Agent)
	a.validateLimits(c)
	a.validatePaths(c)
	a.validateCommit(c.Commit)
	a.validatePullRequest(c.PullRequest, c.Labels)
	a.validateChoice("merge.method", c.Merge.Method)
	a.validateFleet(c.Fleet)
	a.validateChoice("sandbox.mode", c.Sandbox.Mode)
	a.validateNetwork(c.Sandbox)
	a.validateServices(c.Services)
	a.validateEnvNames("workspace.setup_env", c.Workspace.SetupEnv)
	for _, check := range c.Workspace.Checks {
		a.require(strings.TrimSpace(check) != "", "workspace.checks", "contains an empty command, which would always pass; remove it")
	}
	return a.firstErr
}

func (a *validator) validateBranches(base, pattern string) {
	a.require(base == "" || isValidBranch(base), "base", "%q is not a name that git allows for a branch", base)
	a.require(strings.Contains(pattern, "{issue}"), "branch", "%q must contain {issue}, so that each job has a branch of its own", pattern)
	name := strings.NewReplacer("{issue}", "1", "{slug}", "slug").Replace(pattern)
	a.require(!strings.ContainsAny(name, "{}"), "branch", "%q may contain only the placeholders {issue} and {slug}", pattern)
	a.require(isValidBranch(name), "branch", "%q produces names that git does not allow for a branch", pattern)
}

// isValidBranch implements the rules of git-check-ref-format(1), to avoid a subprocess on every start.
func isValidBranch(name string) bool {
	forbidden := regexp.MustCompile(`[\x00-\x20\x7f~^:?*\[\\]|\.\.|@\{|//|^[-/.]|/\.|[/.]$|\.lock(/|$)|^(HEAD)?$`)
	return !forbidden.MatchString(name)
}

func (a *validator) validateForge(f Forge) {
	if f.Kind != "" {
		a.validateChoice("forge.kind", f.Kind)
	}
	if f.URL != "" {
		// The errors never quote f.URL, which may contain a token.
		u, err := url.Parse(f.URL)
		ok := err == nil && (u.Scheme == "https" || u.Scheme == "http") && u.Hostname() != "" && u.RawQuery == "" && u.Fragment == ""
		a.require(ok, "forge.url", `must be the forge's URL, such as "https://git.example.com"`)
		a.require(!ok || u.User == nil, "forge.url", "must not contain a user or token; tokens come from the environment")
	}
	if f.Repo != "" {
		pattern, expected := `^[\w.-]+/[\w.-]+$`, `an owner and a name, such as "acme/shop"`
		switch f.Kind {
		case ForgeGitLab, "":
			pattern = `^[\w.-]+(/[\w.-]+)+$`
		case ForgeAzure:
			pattern, expected = `^[^/\\\pC?#%]+/[^/\\\pC?#%]+$`, `a project and a repository, such as "Web Shop/shop"`
		}
		ok := regexp.MustCompile(pattern).MatchString(f.Repo) && !slices.ContainsFunc(strings.Split(f.Repo, "/"), isOnlyDots)
		a.require(ok, "forge.repo", "must be %s", expected)
	}
	a.require(f.CAFile == "" || isFile(f.CAFile), "forge.ca_file", "names %s, which is not a file", f.CAFile)
	a.require(f.Project >= 0, "forge.project", "is %d, but must be the number in the project's URL", f.Project)
	// The key file need not exist: workers read the same settings, and never authenticate with the forge.
	a.require(f.AppID >= 0, "forge.app_id", "is %d, but must be the App ID from the App's settings", f.AppID)
	a.require(f.AppID == 0 || f.Kind == "" || f.Kind == ForgeGitHub, "forge.app_id", "is only for GitHub, but forge.kind is %q", f.Kind)
	a.require(f.AppID == 0 || f.PrivateKeyFile != "", "forge.app_id", "needs forge.private_key_file, the path of the App's private key")
	a.require(f.AppID != 0 || f.PrivateKeyFile == "", "forge.private_key_file", "needs forge.app_id, the App ID from the App's settings")
}

func isOnlyDots(s string) bool { return strings.Trim(s, ".") == "" }

func (a *validator) validateLabels(l Labels) {
	a.validateChoice("labels.scheme", l.Scheme)
	keysByLabel := map[string]string{}
	for _, label := range []struct{ key, name string }{
		{"labels.ready", l.Ready}, {"labels.in_progress", l.InProgress},
		{"labels.in_review", l.InReview}, {"labels.needs_human", l.NeedsHuman},
	} {
		if label.name == "" {
			continue
		}
		clean := label.name == strings.TrimSpace(label.name) && !strings.ContainsAny(label.name, ",\n")
		a.require(clean, label.key, "%q must be one label's name, with no comma and no space at either end", label.name)
		a.require(keysByLabel[normalizeName(label.name)] == "", label.key, "%q is also %s; each needs a label of its own", label.name, keysByLabel[normalizeName(label.name)])
		keysByLabel[normalizeName(label.name)] = label.key
	}
	for _, name := range l.Hold {
		a.require(name != "" && name == strings.TrimSpace(name), "labels.hold", "%q must be a label's name, with no space at either end", name)
		for _, scoped := range []bool{false, true} {
			statuses := board.Labels{Ready: l.Ready, InProgress: l.InProgress, InReview: l.InReview}.WithDefaults(l.Scheme, scoped).Statuses()
			a.require(!board.Issue{Labels: statuses}.HasLabel(name), "labels.hold", "%q is a status label, and would hold every job: remove it", name)
		}
	}
}

// ListCredentialVariables returns the environment variables that contain drover's credentials, which are never passed to
// an agent.
func ListCredentialVariables() []string {
	return []string{
		"GH_TOKEN", "GITHUB_TOKEN", "GH_ENTERPRISE_TOKEN", "GITHUB_ENTERPRISE_TOKEN", "GITEA_TOKEN", "FORGEJO_TOKEN",
		"GITLAB_TOKEN", "AZURE_DEVOPS_PAT", "SSH_AUTH_SOCK", "SMTP_PASSWORD", "SMTP_TOKEN_COMMAND", "RESEND_API_KEY", "DROVER_WEBHOOK",
		"DROVER_FLEET_SECRET", "TEMPORAL_API_KEY",
	}
}

func (a *validator) validateAgent(agent Agent) {
	a.validateRole("agent", agent.ResolveRole(""))
	for _, name := range slices.Sorted(maps.Keys(agent.Roles)) {
		a.validateRole("agent.roles."+name, agent.ResolveRole(name))
	}
	if fallback, ok := agent.ResolveFallback(); ok {
		a.validateRole("agent.fallback", fallback)
	}
	for _, role := range agent.ListDisabledRoles() {
		a.require(role.IsSpecialist(), "agent.roles."+string(role)+".enabled", "is false, but every job needs the %s; only a specialist can be disabled", role)
	}
	a.require(agent.MCPConfig == "" || isFile(agent.MCPConfig), "agent.mcp_config", "names %s, which is not a file", agent.MCPConfig)
	a.validateEnvNames("agent.env", agent.Env)
}

func (a *validator) validateRole(table string, r Role) {
	a.requireOneOf(table+".kind", r.Kind, Describe("agent.kind").Choices)
	a.require(r.Kind != AgentCommand || len(r.Command) > 0, table+".kind", `is "command", so %s.command must name the program, such as ["./agent.sh"]`, table)
	a.require(r.Kind != AgentACP || len(r.Command) > 0, table+".kind", `is "acp", so %s.command must name the program, such as ["gemini", "--acp"]`, table)
	a.require(len(r.Command) == 0 || r.Command[0] != "", table+".command", "must start with the program's name")
	a.require(r.Prompt == "" || isFile(r.Prompt), table+".prompt", "names %s, which is not a file", r.Prompt)
}

func (a *validator) validateLimits(c Config) {
	a.require(c.Parallel >= 1 && c.Parallel <= maxParallel, "parallel", "is %d, but must be from 1 to %d", c.Parallel, maxParallel)

	checkSlots, checkTimeout := c.Workspace.MaxParallelChecks, c.Workspace.CheckTimeout.Duration
	a.require(checkSlots >= 0 && checkSlots <= maxParallel, "workspace.max_parallel_checks", "is %d, but must be from 1 to %d", checkSlots, maxParallel)
	a.require(checkTimeout >= 0, "workspace.check_timeout", "is %s, but must be more than 0", checkTimeout)

	requirePositiveCount := func(key string, n int) { a.require(n >= 1, key, "is %d, but must be 1 or more", n) }
	requirePositiveCount("pickup.limit", c.Pickup.Limit)
	requirePositiveCount("pickup.max_open", c.Pickup.MaxOpen)
	requirePositiveCount("pickup.max_issues", c.Pickup.MaxIssues)
	requirePositiveCount("pickup.max_batch", c.Pickup.MaxBatch)
	requirePositiveCount("pickup.max_failures", c.Pickup.MaxFailures)

	requirePositiveDuration := func(key string, d Duration) { a.require(d.Duration > 0, key, "is %s, but must be more than 0", d) }
	requirePositiveDuration("agent.timeout", c.Agent.Timeout)
	requirePositiveDuration("agent.silence", c.Agent.IdleTimeout)
	requirePositiveDuration("pickup.poll", c.Pickup.PollInterval)
	requirePositiveDuration("pickup.lease", c.Pickup.LeaseDuration)
	requirePositiveDuration("merge.ci_timeout", c.Merge.CITimeout)

	requireNonNegativeDuration := func(key string, d Duration) { a.require(d.Duration >= 0, key, "is %s, but must be 0s or more", d) }
	requireNonNegativeDuration("pickup.settle", c.Pickup.SettleDelay)
	requireNonNegativeDuration("pickup.backoff", c.Pickup.Backoff)
	requireNonNegativeDuration("merge.ci_grace", c.Merge.CIGrace)

	requirePositiveUSD := func(key string, usd float64) {
		a.require(usd > 0 && !math.IsInf(usd, 1), key, "is %g, but must be an amount of US dollars above 0", usd)
	}
	requirePositiveUSD("budget.per_issue", c.Budget.PerIssue)
	requirePositiveUSD("budget.per_day", c.Budget.PerDay)
	for _, model := range slices.Sorted(maps.Keys(c.Prices)) {
		r := c.Prices[model]
		ok := !slices.ContainsFunc([]float64{r.Input, r.Output, r.CachedInput, r.CacheWrite}, func(usd float64) bool { return usd < 0 || math.IsNaN(usd) || math.IsInf(usd, 0) })
		a.require(ok, "prices."+model, "must be US dollars per million tokens, 0 or more")
		a.require(strings.TrimSpace(model) != "", "prices", "has an empty name; give a part of the model's name")
	}
}

func (a *validator) validatePaths(c Config) {
	requireLocalPaths := func(key string, paths []string) {
		for _, path := range paths {
			first, _, _ := strings.Cut(filepath.ToSlash(filepath.Clean(path)), "/")
			ok := filepath.IsLocal(path) && !slices.Contains([]string{".", ".git", "~"}, normalizeName(first))
			a.require(ok, key, "contains %q, but its paths must be relative, inside the checkout and outside .git", path)
		}
	}
	requireLocalPaths("workspace.copy", c.Workspace.Copy)
	for _, area := range slices.Sorted(maps.Keys(c.Areas)) {
		requireLocalPaths("areas."+area, c.Areas[area])
	}
	for _, path := range c.Sandbox.Writable {
		a.require(filepath.IsAbs(path), "sandbox.writable", "contains %q, but its paths must start with / or ~/", path)
	}
	requireLocalPaths("workspace.setup_inputs", c.Workspace.SetupInputs)
	for _, glob := range c.Workspace.SetupInputs {
		a.require(doublestar.ValidatePattern(glob), "workspace.setup_inputs", `contains %q, which is not a glob such as "**/package.json"`, glob)
	}
	for _, glob := range c.Guards.Allow {
		ok := filepath.IsLocal(glob) && !strings.HasPrefix(glob, "./") && !strings.HasSuffix(glob, "/") && doublestar.ValidatePattern(glob)
		a.require(ok, "guards.allow", `contains %q, which is not a glob of files from the repository's root, such as "docs/**"`, glob)
	}
}
