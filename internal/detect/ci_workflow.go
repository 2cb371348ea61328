package detect

import (
	"cmp"
	"path"
	"slices"
	"strings"
)

// workflowScope is the state in which a part of a GitHub, Gitea or Forgejo workflow is evaluated.
type workflowScope struct {
	files         projectFS
	event, runner string
	matrix        yamlNode
	env, inputs   variables
	// defaults holds the defaults.run keys of the workflow and the job.
	defaults yamlNode
	// checkoutPath is the directory into which the job checks the repository out.
	checkoutPath string
	depth        int
}

// readWorkflowJobs returns the jobs of a workflow that runs for pull requests or for pushes to branches.
func readWorkflowJobs(t projectFS, file string) []ciJob {
	workflow := t.readYAML(file)
	triggers := workflow.getChild("on")
	events, push := triggers.listNames(), triggers.getChild("push")
	scope, penalty := workflowScope{files: t, event: "pull_request"}, 0
	switch {
	case slices.Contains(events, "pull_request"):
		if types := triggers.getChild("pull_request", "types").listNames(); types != nil && !slices.Contains(types, "opened") && !slices.Contains(types, "synchronize") {
			return nil
		}
	case slices.Contains(events, "push") && (!push.getChild("tags").exists() || push.getChild("branches").exists()):
		if classifyName(path.Base(file)).has(publishes) {
			return nil
		}
		scope.event, penalty = "push", 2
	default:
		return nil
	}
	if triggers.getChild(scope.event, "paths").exists() {
		penalty++
	}
	jobs := scope.readJobs(file, workflow)
	for i := range jobs {
		jobs[i].penalty += penalty
	}
	return jobs
}

func (s workflowScope) resolveProperty(property []string) string {
	name := strings.Join(property[1:], ".")
	switch strings.ToLower(property[0]) {
	case "secrets":
		return secretText
	case "matrix":
		return s.resolveMatrixProperty(property[1:])
	case "inputs":
		value, _ := s.inputs.getValue(name)
		return value
	case "env":
		if value, found := s.env.getValue(name); found {
			return value
		}
	case "runner":
		if name == "os" {
			return getRunnerOS(s.runner)
		}
	case "github", "gitea", "forgejo":
		if strings.HasPrefix(name, "event.inputs.") {
			return ""
		}
		ref := map[string]string{"pull_request": "refs/pull/1/merge", "push": unknownText}[s.event]
		known := map[string]string{"event_name": s.event, "ref": ref, "ref_type": "branch", "workspace": workspaceText, "token": secretText}
		return cmp.Or(known[name], unknownText)
	}
	return unknownText
}

func (s workflowScope) resolveMatrixProperty(property []string) string {
	for length := range len(property) + 1 {
		if strings.Contains(s.matrix.getText(property[:length]...), "${{") {
			return unknownText
		}
	}
	value := s.matrix.getChild(property...)
	if !value.exists() && s.matrix.getChild(computedKey).exists() {
		return unknownText
	}
	return strings.Join(value.listNames(), " ")
}

func getRunnerOS(runner string) string {
	for _, name := range []string{"Windows", "macOS"} {
		if strings.Contains(strings.ToLower(runner), strings.ToLower(name)) {
			return name
		}
	}
	return "Linux"
}

func (s workflowScope) interpolate(text string) string {
	return expressionContext(s.resolveProperty).interpolate(text)
}

// isSkipped reports whether a job or a step does not run, or may fail without failing the workflow.
func (s workflowScope) isSkipped(node yamlNode) bool {
	return expressionContext(s.resolveProperty).isFalse(node.getText("if")) || s.interpolate(node.getText("continue-on-error")) == "true"
}

// enterNode returns the scope with the env and the defaults of a workflow, a job or a step.
func (s workflowScope) enterNode(node yamlNode) workflowScope {
	for _, entry := range node.getChild("env").listEntries() {
		s.env = s.env.withValue(entry.key, s.interpolate(entry.node.getText()))
	}
	s.defaults = s.defaults.withEntries(node.getChild("defaults", "run").listEntries()...)
	return s
}

// enterCall returns the scope of a local action or a reusable workflow that caller uses.
func (s workflowScope) enterCall(caller, declaredInputs yamlNode) workflowScope {
	var inputs variables
	for _, entry := range declaredInputs.listEntries() {
		inputs = inputs.withValue(entry.key, s.interpolate(entry.node.getText("default")))
	}
	for _, entry := range caller.getChild("with").listEntries() {
		inputs = inputs.withValue(entry.key, s.interpolate(entry.node.getText()))
	}
	s.inputs, s.defaults = inputs, yamlNode{}
	s.depth++
	return s
}

func (s workflowScope) readJobs(file string, workflow yamlNode) (jobs []ciJob) {
	s = s.enterNode(workflow)
	s.env = s.env.markGlobal()
	for _, entry := range workflow.getChild("jobs").listEntries() {
		for _, s.matrix = range expandMatrix(entry.node.getChild("strategy", "matrix")) {
			if len(jobs) < maxJobCount && !s.isSkipped(entry.node) && !entry.node.getChild("environment").exists() {
				jobs = append(jobs, s.readJob(file, workflow, entry)...)
			}
		}
	}
	return jobs
}

// readJob returns one job, or the jobs of the reusable workflow that the job calls.
func (s workflowScope) readJob(file string, workflow yamlNode, entry yamlEntry) []ciJob {
	node := entry.node
	job := ciJob{file: file, name: entry.key, labels: s.listMatrixLabels(), services: node.getChild("services").listNames()}
	if called, isLocal := strings.CutPrefix(node.getText("uses"), "./"); isLocal && s.depth < 2 {
		calledWorkflow := s.files.readYAML(called)
		jobs := s.enterCall(node, calledWorkflow.getChild("on", "workflow_call", "inputs")).readJobs(called, calledWorkflow)
		for i := range jobs {
			jobs[i].labels = slices.Concat(jobs[i].labels, job.labels, []string{job.name})
		}
		return jobs
	}
	s.runner = s.interpolate(strings.Join(node.getChild("runs-on").listNames(), " "))
	job.penalty = getPlatformPenalty(s.runner)
	if strings.Contains(node.getText("if"), "labels") {
		job.penalty += 4
	}
	if usesAction(node, "actions/download-artifact") {
		for _, name := range node.getChild("needs").listNames() {
			if upstream := workflow.getChild("jobs", name); usesAction(upstream, "actions/upload-artifact") {
				scope := s
				scope.matrix = expandMatrix(upstream.getChild("strategy", "matrix"))[0]
				job.steps = append(job.steps, markUpstream(scope.enterNode(upstream).readSteps(upstream, &ciJob{}))...)
			}
		}
	}
	steps := s.enterNode(node).readSteps(node, &job)
	job.steps = append(job.steps, steps...)
	return []ciJob{job}
}

// listMatrixLabels returns the values of the combination, with the key in place of true.
func (s workflowScope) listMatrixLabels() (labels []string) {
	for _, entry := range s.matrix.listEntries() {
		if entry.node.getText() == "true" {
			labels = append(labels, entry.key)
		}
		if strings.Contains(entry.node.getText(), "-unknown-") && entry.node.getText() != nativeRustTarget {
			labels = append(labels, "cross")
		}
		labels = append(labels, entry.node.getText())
		for _, nested := range entry.node.listEntries() {
			labels = append(labels, nested.node.getText())
		}
	}
	return labels
}

func usesAction(job yamlNode, action string) bool {
	return slices.ContainsFunc(job.getChild("steps").listItems(), func(step yamlNode) bool { return strings.HasPrefix(step.getText("uses"), action) })
}

// readSteps returns the steps of a job or a composite action, and adds the toolchains that they select to job.labels.
func (s workflowScope) readSteps(parent yamlNode, job *ciJob) (steps []ciStep) {
	for _, node := range parent.getChild("steps").listItems() {
		if s.isSkipped(node) {
			continue
		}
		scope := s.enterNode(node)
		getInput := func(name string) string { return scope.interpolate(node.getText("with", name)) }
		action, version, _ := strings.Cut(strings.ToLower(node.getText("uses")), "@")
		job.labels = append(job.labels, getInput("toolchain"))
		switch {
		case action == "":
			shell := scope.interpolate(cmp.Or(node.getText("shell"), s.defaults.getText("shell")))
			if matchesAnyGlob(path.Base(strings.Fields(shell + " bash")[0]), "bash", "sh", "zsh", "pwsh", "powershell") {
				directory := cmp.Or(node.getText("working-directory"), s.defaults.getText("working-directory"))
				steps = append(steps, scope.newStep(scope.interpolate(node.getText("run")), scope.interpolate(directory)))
			}
		case action == "actions/checkout":
			if getInput("repository") == "" || isUndetermined(getInput("repository")) {
				s.checkoutPath = cmp.Or(s.checkoutPath, getInput("path"), ".")
			} else if getInput("path") == "" { // the job works on another repository
				return steps
			}
		case strings.HasPrefix(action, "./") && s.depth < 2:
			directory := path.Clean(node.getText("uses"))
			definition := s.files.readYAML(s.files.findFirstFile(path.Join(directory, "action.yml"), path.Join(directory, "action.yaml")))
			steps = append(steps, scope.enterCall(node, definition.getChild("inputs")).readSteps(definition.getChild("runs"), job)...)
		case strings.HasSuffix(action, "/rust-toolchain"):
			job.labels = append(job.labels, version)
		default:
			if script := translateAction(action, getInput); script != "" {
				steps = append(steps, scope.newStep(script, cmp.Or(getInput("working-directory"), getInput("build-root-directory"))))
			}
		}
	}
	return steps
}

// newStep returns a step whose directory is relative to the checkout.
func (s workflowScope) newStep(script, directory string) ciStep {
	normalizePath := func(name string) string { return path.Clean(strings.Replace(name, workspaceText, ".", 1)) }
	directory = normalizePath(directory)
	if checkout := normalizePath(s.checkoutPath); checkout != "." {
		if rest, isInside := strings.CutPrefix(directory+"/", checkout+"/"); isInside {
			directory = path.Clean(rest)
		} else {
			directory = unknownText
		}
	}
	return ciStep{script: script, directory: directory, env: s.env}
}

// translateAction returns the command of an action that only runs a command, or "".
func translateAction(action string, getInput func(name string) string) string {
	switch action {
	case "golangci/golangci-lint-action":
		return "golangci-lint run"
	case "actions-rs/cargo":
		return "cargo " + getInput("command") + " " + strings.Join(strings.Fields(getInput("args")), " ")
	case "actions-rs/clippy-check":
		return "cargo clippy " + getInput("args")
	case "actions-rust-lang/rustfmt":
		return "cargo fmt --all -- --check"
	case "gradle/gradle-build-action", "gradle/actions/setup-gradle", "eskatos/gradle-command-action", "burrunan/gradle-cache-action":
		if arguments := strings.Fields(getInput("arguments")); len(arguments) > 0 {
			return "./gradlew " + strings.Join(arguments, " ")
		}
	case "ramsey/composer-install", "php-actions/composer":
		return "composer install"
	case "nick-fields/retry", "nick-invision/retry":
		return getInput("command")
	}
	return ""
}

// listWorkflowFiles returns the workflow files of GitHub, Gitea and Forgejo.
func listWorkflowFiles(t projectFS) (files []string) {
	for _, directory := range []string{".github/workflows", ".gitea/workflows", ".forgejo/workflows"} {
		files = append(files, t.listFiles(directory, "*.yml", "*.yaml")...)
	}
	return files
}
