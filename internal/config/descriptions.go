package config

import (
	"fmt"
	"sync"
)

// descriptions has an entry for each key and table. After a change, run: go run ./tools/manual
var descriptions = sync.OnceValue(func() map[string]Description {
	agents := []string{AgentClaude, AgentCodex, AgentACP, AgentCommand}
	const detected, inherited = "detected", "that of `[agent]`, if the kind is the same"
	return map[string]Description{
		"":         {Summary: "drover's settings"},
		"base":     {Summary: "the branch that work starts from and pull requests target", UnsetBehavior: "the remote's default branch"},
		"parallel": {Summary: "the maximum number of concurrent agent calls, over all jobs", Details: fmt.Sprintf("From 1 to %d.", maxParallel)},
		"branch":   {Summary: "the name of a job's branch", Details: "It must contain `{issue}`; `{slug}` comes from the title."},

		"forge": {Summary: "the host of issues and pull requests"},
		"forge.kind": {
			Summary: "the kind of forge", Details: "Use `gitea` for Forgejo too.", UnsetBehavior: detected,
			Choices: []string{ForgeGitHub, ForgeGitLab, ForgeAzure, ForgeGitea, ForgeLocal},
		},
		"forge.url": {
			Summary: "the forge's URL, without the repository or credentials", UnsetBehavior: detected,
			Details: "It includes the port and sub-path, if any. On Azure DevOps it ends in the organization or collection.",
		},
		"forge.repo": {
			Summary: "the repository's path on the forge", UnsetBehavior: detected,
			Details: "`owner/name`; on GitLab the whole path; on Azure DevOps `project/repository`.",
		},
		"forge.project":          {Summary: "the number of a project whose Status field drover updates", Details: "GitHub only."},
		"forge.app_id":           {Summary: "the ID of a GitHub App to log in as", Details: "drover renews the App's token itself. It needs `private_key_file`."},
		"forge.private_key_file": {Summary: "the file that contains that App's private key", Details: "It must be outside the checkout."},
		"forge.ca_file": {
			Summary: "a PEM file with the private certificate authority that signed the forge's certificate",
			Details: "It applies to the API and to git.", UnsetBehavior: "git's `http.sslCAInfo` for the forge",
		},

		"labels":             {Summary: "the names of the status labels"},
		"labels.scheme":      {Summary: "the naming scheme of the labels", Choices: []string{SchemePlain, SchemeStatus}},
		"labels.ready":       {Summary: "marks an issue that drover may take", UnsetBehavior: "`ready-for-agent` or `status:ready`"},
		"labels.in_progress": {Summary: "marks an issue that has a running job", UnsetBehavior: "`in-progress` or `status:in-progress`"},
		"labels.in_review":   {Summary: "marks an issue that has a pull request ready", UnsetBehavior: "`in-review` or `status:in-review`"},
		"labels.needs_human": {Summary: "marks an issue that waits for a person", UnsetBehavior: "`needs-human`"},
		"labels.hold":        {Summary: "additional hold labels for issues and pull requests", Details: "They add to [the built-in ones](control.md#holds)."},

		"agent":      {Summary: "which coding agent runs, and within what limits"},
		"agent.kind": {Summary: "the kind of agent", Choices: agents},
		"agent.command": {
			Summary: "the program and its arguments",
			Details: "`acp` and `command` require it. For the other kinds it overrides the program's path.",
		},
		"agent.model": {Summary: "the model to request", UnsetBehavior: "the agent's default"},
		"agent.env": {
			Summary: "names of additional environment variables to pass to runs",
			Details: "Forge tokens, notification secrets and `SSH_AUTH_SOCK` are refused.",
		},
		"agent.mcp_config": {Summary: "a JSON file of MCP servers for the agent, relative to the checkout", Details: "[The servers](agents.md#mcp-servers) run inside the sandbox.", UnsetBehavior: "no servers"},
		"agent.timeout":    {Summary: "the timeout of one call"},
		"agent.silence":    {Summary: "how long a call may produce no output before it is stopped"},

		"agent.roles":           {Summary: "settings for individual roles"},
		"agent.roles.*":         {Summary: "the agent in one role"},
		"agent.roles.*.kind":    {Summary: "the kind of agent for this role", UnsetBehavior: "`agent.kind`", Choices: agents},
		"agent.roles.*.command": {Summary: "this role's program and its arguments", UnsetBehavior: inherited},
		"agent.roles.*.model":   {Summary: "this role's model", UnsetBehavior: inherited},
		"agent.roles.*.enabled": {Summary: "whether this specialist runs", Details: "Only a [specialist](jobs.md#specialists) can be disabled.", UnsetBehavior: "`true`"},
		"agent.roles.*.prompt":  {Summary: "a file that replaces the role's instructions in the prompt, relative to the checkout", UnsetBehavior: "built in"},

		"agent.fallback":         {Summary: "the agent to use during another agent's outage"},
		"agent.fallback.kind":    {Summary: "the kind of the fallback agent", UnsetBehavior: "`agent.kind`", Choices: agents},
		"agent.fallback.command": {Summary: "the fallback agent's program and its arguments", UnsetBehavior: inherited},
		"agent.fallback.model":   {Summary: "the fallback agent's model", UnsetBehavior: inherited},

		"workspace":       {Summary: "the commands that prepare and check a tree"},
		"workspace.setup": {Summary: "the command that installs dependencies", Details: "It runs before every check and every call that edits files, unless `setup_inputs` is set."},
		"workspace.setup_inputs": {
			Summary: "globs for every file that setup reads",
			Details: "Setup's output is then reused until one of them changes. Leave it unset if setup builds the project: a check would test an old build.",
		},
		"workspace.setup_env":           {Summary: "names of environment variables that are passed only to setup", Details: "Use it for a private registry's token."},
		"workspace.check_timeout":       {Summary: "the timeout of setup, of each check and of the linter", UnsetBehavior: "`agent.timeout`"},
		"workspace.max_parallel_checks": {Summary: "the maximum number of concurrent runs of the checks or the linter, over all jobs", Details: "They do not count toward `parallel`.", UnsetBehavior: "`parallel`, or 1 with no private network"},
		"workspace.format":              {Summary: "the command that formats and generates files before each commit", Details: "See [formatting](conventions.md#formatting)."},
		"workspace.checks":              {Summary: "commands that must all pass before a pull request is ready"},
		"workspace.lint":                {Summary: "a command whose failure calls the lint-fixer"},
		"workspace.copy":                {Summary: "ignored files to copy from your checkout into each workspace", Details: "They are never committed. For example, `\".env.test\"`."},

		"sandbox": {Summary: "how calls, setup and checks are sandboxed"},
		"sandbox.mode": {
			Summary: "whether calls, setup and checks are sandboxed", Choices: []string{SandboxOn, SandboxOff},
		},
		"sandbox.writable": {Summary: "additional paths that calls, setup and checks may write", Details: "Each starts with `/` or `~/`."},

		"pickup":              {Summary: "the limits and delays of a pass"},
		"pickup.limit":        {Summary: "the maximum number of jobs in progress, over all machines"},
		"pickup.max_open":     {Summary: "the maximum number of open jobs: in progress, in review, waiting or failed"},
		"pickup.max_issues":   {Summary: "the maximum number of issues taken per pass, or per day under watch"},
		"pickup.max_batch":    {Summary: "the maximum number of independent issues that share a pull request", Details: "With 1, each issue can be reverted separately."},
		"pickup.max_failures": {Summary: "the number of consecutive failed jobs after which no more issues are taken"},
		"pickup.settle":       {Summary: "how long an issue's ready label and links must be unchanged before it is taken", Details: "May be `\"0s\"`."},
		"pickup.backoff":      {Summary: "the delay after an issue fails before starting", Details: "It doubles with each failure. May be `\"0s\"`."},
		"pickup.poll":         {Summary: "how often a running pass or watch polls the board"},
		"pickup.lease":        {Summary: "how long a claim stays valid without renewal before another machine may take it over"},

		"budget":           {Summary: "the limits on spending"},
		"budget.per_issue": {Summary: "US dollars that a job may spend for each of its issues"},
		"budget.per_day":   {Summary: "US dollars that may be spent per day, over all repositories in the state directory"},

		"sandbox.network": {Summary: "what runs can reach", Choices: []string{NetworkRestricted, NetworkOpen}},
		"sandbox.allow_hosts": {
			Summary: "hosts that runs may reach, in addition to the project's package registries",
			Details: "Each is `name`, `name:port` or `*.suffix`. Only a full name may resolve to a private address.",
		},
		"sandbox.allow_ports":   {Summary: "TCP ports of this machine's loopback that runs may reach", Details: "All runs share whatever listens there."},
		"sandbox.max_temp_mb":   {Summary: "the maximum size of a run's /tmp, in MiB", Details: "`/dev/shm` gets a quarter of that. Both are in memory."},
		"sandbox.max_memory_mb": {Summary: "the memory limit of a run, in MiB", Details: "It needs a cgroup that systemd delegates to drover.", UnsetBehavior: "three quarters of the machine's"},

		"services":                 {Summary: "servers that run alongside checks and agents"},
		"services.*":               {Summary: "one server, started separately for each run"},
		"services.*.command":       {Summary: "the command that starts the server", Details: "It may stay in the foreground, or exit 0 and leave a daemon."},
		"services.*.ready_command": {Summary: "a command that is retried until it succeeds, before the run starts", UnsetBehavior: "no wait"},
		"services.*.ready_timeout": {Summary: "how long the server may take to become ready", UnsetBehavior: "`\"1m\"`"},
		"services.*.env":           {Summary: "environment variables for the server, the checks and the agents"},

		"prices":                {Summary: "your own prices, for agents that report tokens but no cost"},
		"prices.*":              {Summary: "the prices of every model whose name contains this key"},
		"prices.*.input":        {Summary: "US dollars per million input tokens"},
		"prices.*.output":       {Summary: "US dollars per million output tokens"},
		"prices.*.cached_input": {Summary: "US dollars per million tokens read from the cache", UnsetBehavior: "a tenth of `input`"},
		"prices.*.cache_write":  {Summary: "US dollars per million tokens written to the cache", UnsetBehavior: "as `input`"},

		"guards": {Summary: "what is approved in advance"},
		"guards.allow": {
			Summary: "globs of paths whose changes are approved in advance, from the repository's root",
			Details: "`**` matches any number of directories. Secrets still need approval, and a path under a git filter is never allowed.",
		},

		"areas":   {Summary: "documents for the prompts of an area's issues"},
		"areas.*": {Summary: "files or directories on the base branch to include in the prompts of issues labelled area:NAME"},

		"commit": {Summary: "the messages of commits and the titles of pull requests"},
		"commit.convention": {
			Summary: "the format of subjects and titles", Choices: []string{ConventionAuto, ConventionConventional, ConventionNone},
			Details: "`auto` reads commitlint's config and the history of the base.",
		},
		"commit.sign_off": {Summary: "add Signed-off-by with your git identity to each commit", Details: "It is your statement under the project's DCO, so drover never sets it."},
		"commit.trailers": {Summary: "trailers to add to each commit", Details: "For example, `\"Assisted-by: drover\"`."},

		"pull_request.reviewers": {Summary: "the users and teams whose review is requested once a pull request is ready"},
		"pull_request.assignees": {Summary: "the users to assign to each pull request"},
		"pull_request.labels":    {Summary: "the labels to add to each pull request"},
		"pull_request":           {Summary: "how drover behaves on its pull requests"},
		"pull_request.respond_to": {
			Summary: "which of the writers' comments on a pull request drover acts on", Choices: []string{RespondToAll, RespondToMentions},
			Details: "`mentions` ignores comments that are not [addressed to drover](control.md#which-comments-count).",
		},

		"merge":            {Summary: "whether and how drover merges"},
		"merge.auto":       {Summary: "merge each pull request once it passes the merge gate"},
		"merge.method":     {Summary: "how a pull request is merged", Details: "`merge` makes a merge commit. `rebase` replays the branch's commits, and force-pushes the branch first if it has merge commits.", Choices: []string{"squash", "merge", "rebase"}},
		"merge.stack":      {Summary: "start an issue on top of blockers that are in review"},
		"merge.base_fix":   {Summary: "open and run an issue to fix a base branch whose CI or checks fail"},
		"merge.ci_grace":   {Summary: "how long CI may take to appear on a new head before it counts as absent"},
		"merge.ci_timeout": {Summary: "how long CI may be pending before drover asks"},

		"notify":         {Summary: "where the report of a pass is sent"},
		"notify.email":   {Summary: "the recipients of the report of a pass"},
		"notify.from":    {Summary: "the sender", UnsetBehavior: "depends on the server"},
		"notify.smtp":    {Summary: "the mail server"},
		"notify.webhook": {Summary: "a Slack-compatible webhook"},

		"fleet":            {Summary: "the Temporal server that distributes calls and checks to workers"},
		"fleet.address":    {Summary: "the Temporal server, as host:port", Details: "It turns the fleet on."},
		"fleet.namespace":  {Summary: "the Temporal namespace of the engine and its workers"},
		"fleet.task_queue": {Summary: "the task queue that workers take calls from"},
		"fleet.tls": {
			Summary: "use TLS to Temporal",
			Details: "Each of `ca_file`, `cert_file` and `key_file` implies it, and so does an API key in `TEMPORAL_API_KEY`.",
		},
		"fleet.ca_file":   {Summary: "a PEM file with the certificate authority that signed Temporal's certificate"},
		"fleet.cert_file": {Summary: "a client certificate for Temporal"},
		"fleet.key_file":  {Summary: "the key of that certificate"},
		"fleet.listen":    {Summary: "where the engine listens for workers, as host:port", UnsetBehavior: "a free port"},
		"fleet.advertise": {Summary: "the address that workers connect to, if it differs from listen", UnsetBehavior: "from `listen`"},
		"fleet.heartbeat": {Summary: "how long a worker may send no heartbeat before its call is reassigned", Details: "2 seconds or more."},
	}
})
