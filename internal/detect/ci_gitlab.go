package detect

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/drover/drover/internal/lazyregexp"
)

const gitLabFile = ".gitlab-ci.yml"

var (
	gitLabKeywords = []string{"default", "include", "stages", "variables", "workflow", "image", "services", "cache", "before_script", "after_script", "spec"}
	// gitLabSpecialPipelinePattern matches a rule that selects tags, schedules or manually started pipelines.
	gitLabSpecialPipelinePattern = lazyregexp.Regexp(`^\$CI_COMMIT_TAG\s*($|=~|!= *null|&&)|== *["'](schedule|web|trigger|api)["']|^(tags|schedules|web|triggers|api)$`)
)

// gitLabPipeline is .gitlab-ci.yml, merged with its local includes.
type gitLabPipeline struct{ root yamlNode }

func readGitLabJobs(t projectFS) (jobs []ciJob) {
	p := gitLabPipeline{readGitLabFile(t, gitLabFile, map[string]bool{})}
	var definitions []yamlEntry
	for _, entry := range p.root.listEntries() {
		if strings.HasPrefix(entry.key, ".") || slices.Contains(gitLabKeywords, entry.key) {
			continue
		}
		if node := p.resolveExtends(entry.node, 0); isRequiredGitLabJob(node) && len(definitions) < maxJobCount {
			definitions = append(definitions, yamlEntry{entry.key, node})
		}
	}
	for _, definition := range definitions {
		var upstream []ciStep
		for _, other := range definitions {
			if p.usesArtifacts(definition.node, other) {
				upstream = append(upstream, p.buildStep(other.node, expandGitLabMatrix(other.node)[0]))
			}
		}
		for _, combination := range expandGitLabMatrix(definition.node) {
			job := ciJob{file: gitLabFile, name: definition.key, steps: append(markUpstream(upstream), p.buildStep(definition.node, combination))}
			job.penalty = getPlatformPenalty(strings.Join(definition.node.getChild("tags").listNames(), " "))
			for _, entry := range combination.listEntries() {
				job.labels = append(job.labels, entry.node.getText())
			}
			for _, service := range p.getInherited(definition.node, "services").listItems() {
				job.services = append(job.services, cmp.Or(service.getText(), service.getText("name")))
			}
			jobs = append(jobs, job)
		}
	}
	return jobs
}

func readGitLabFile(t projectFS, file string, visited map[string]bool) (merged yamlNode) {
	if visited[file] {
		return merged
	}
	visited[file] = true
	root := t.readYAML(file)
	for _, include := range root.getChild("include").listItems() {
		for _, included := range t.findGlobMatches(strings.TrimPrefix(cmp.Or(include.getText(), include.getText("local")), "/")) {
			merged = mergeMappings(merged, readGitLabFile(t, included, visited), 0)
		}
	}
	return mergeMappings(merged, root, 0)
}

// mergeMappings merges nested mappings, as GitLab does for include and extends. Any other value of override replaces base's.
func mergeMappings(base, override yamlNode, depth int) yamlNode {
	for _, entry := range override.listEntries() {
		if existing := base.getChild(entry.key); depth < 2 && existing.listEntries() != nil && entry.node.listEntries() != nil {
			entry.node = mergeMappings(existing, entry.node, depth+1)
		}
		base = base.withEntries(entry)
	}
	return base
}

func (p gitLabPipeline) resolveExtends(job yamlNode, depth int) (merged yamlNode) {
	for _, name := range job.getChild("extends").listNames() {
		if depth < maxNestingDepth {
			merged = mergeMappings(merged, p.resolveExtends(p.root.getChild(name), depth+1), 0)
		}
	}
	return mergeMappings(merged, job, 0)
}

// isRequiredGitLabJob reports whether job runs automatically for ordinary commits, must pass, and deploys nothing.
func isRequiredGitLabJob(job yamlNode) bool {
	isOptional := func(node yamlNode) bool {
		return node.getText("allow_failure") == "true" || slices.Contains([]string{"manual", "never", "on_failure"}, node.getText("when"))
	}
	if isOptional(job) || classifyName(job.getText("stage")).has(publishes) ||
		slices.ContainsFunc([]string{"environment", "release", "secrets", "id_tokens", "trigger"}, func(key string) bool { return job.getChild(key).exists() }) {
		return false
	}
	conditions := slices.Concat(job.getChild("rules").listItems(), job.getChild("only").listItems())
	if refs := job.getChild("only", "refs"); refs.exists() {
		conditions = refs.listItems()
	}
	return len(conditions) == 0 || slices.ContainsFunc(conditions, func(rule yamlNode) bool {
		return !isOptional(rule) && !gitLabSpecialPipelinePattern().MatchString(cmp.Or(rule.getText(), rule.getText("if")))
	})
}

// usesArtifacts reports whether job downloads the artifacts of other.
func (p gitLabPipeline) usesArtifacts(job yamlNode, other yamlEntry) bool {
	if !other.node.getChild("artifacts", "paths").exists() {
		return false
	}
	for _, key := range []string{"dependencies", "needs"} {
		if names := job.getChild(key); names.exists() {
			return slices.ContainsFunc(names.listItems(), func(item yamlNode) bool { return cmp.Or(item.getText(), item.getText("job")) == other.key })
		}
	}
	stages := p.root.getChild("stages").listNames()
	if stages == nil {
		stages = []string{"build", "test"}
	}
	getStageIndex := func(node yamlNode) int { return slices.Index(stages, cmp.Or(node.getText("stage"), "test")) }
	return getStageIndex(other.node) < getStageIndex(job)
}

func expandGitLabMatrix(job yamlNode) (combinations []yamlNode) {
	for _, matrix := range job.getChild("parallel", "matrix").listItems() {
		combinations = append(combinations, multiplyDimensions(matrix.listEntries())...)
	}
	if len(combinations) == 0 {
		return []yamlNode{{}}
	}
	return combinations[:min(len(combinations), maxMatrixSize)]
}

// getInherited returns a key of job, or else the pipeline's default for the key.
func (p gitLabPipeline) getInherited(job yamlNode, key string) yamlNode {
	for _, node := range []yamlNode{job, p.root.getChild("default")} {
		if child := node.getChild(key); child.exists() {
			return child
		}
	}
	return p.root.getChild(key)
}

func (p gitLabPipeline) buildStep(job, combination yamlNode) ciStep {
	step := ciStep{directory: "."}
	step.env = addGitLabVariables(nil, p.root.getChild("variables")).markGlobal()
	step.env = addGitLabVariables(addGitLabVariables(step.env, combination), job.getChild("variables"))
	lines := slices.Concat(p.listScriptLines(p.getInherited(job, "before_script"), 0), p.listScriptLines(job.getChild("script"), 0))
	step.script = strings.NewReplacer("${CI_PROJECT_DIR}", workspaceText, "$CI_PROJECT_DIR", workspaceText).Replace(strings.Join(lines, "\n"))
	return step
}

func addGitLabVariables(env variables, definitions yamlNode) variables {
	for _, entry := range definitions.listEntries() {
		env = env.withValue(entry.key, os.Expand(cmp.Or(entry.node.getText(), entry.node.getText("value")), func(name string) string {
			if value, found := env.getValue(name); found {
				return value
			} else if secretNamePattern().MatchString(name) {
				return secretText
			}
			return unknownText
		}))
	}
	return env
}

// listScriptLines flattens nested sequences. The decoder drops the !reference tag, so a reference is recognized as a
// sequence of keys that exists in the pipeline.
func (p gitLabPipeline) listScriptLines(script yamlNode, depth int) (lines []string) {
	if text := script.getText(); text != "" || depth > maxNestingDepth {
		return []string{text}
	}
	if keys := script.listNames(); len(keys) > 1 && p.root.getChild(keys...).exists() {
		return p.listScriptLines(p.root.getChild(keys...), depth+1)
	}
	for _, item := range script.listItems() {
		if len(lines) < maxScriptLines {
			lines = append(lines, p.listScriptLines(item, depth+1)...)
		}
	}
	return lines
}
