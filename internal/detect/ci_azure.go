package detect

import (
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/internal/lazyregexp"
)

var (
	azureMacroPattern = lazyregexp.Regexp(`\$\([\w.]+\)|\$\{\{.*?\}\}`)
	// azureSpecialConditionPattern matches a condition that selects a failure, a branch or a tag.
	azureSpecialConditionPattern = lazyregexp.Regexp(`(?i)\bfailed\(|refs/|^false$`)
)

// readAzureJobs returns the jobs of an Azure pipeline with their script steps. It does not read tasks or templates.
func readAzureJobs(t projectFS) (jobs []ciJob) {
	for _, file := range t.listFiles(".", "azure-pipelines.y*ml", ".azure-pipelines.y*ml") {
		jobs = append(jobs, listAzureJobs(t.readYAML(file), ciJob{file: file, name: "default"}, nil)...)
	}
	return jobs
}

// listAzureJobs returns the jobs in a pipeline, a stage or a job. macros holds the variables of the enclosing levels.
func listAzureJobs(node yamlNode, job ciJob, macros variables) (jobs []ciJob) {
	job.name = cmp.Or(node.getText("job"), node.getText("stage"), job.name)
	if isOptionalAzureNode(node) || node.getChild("deployment").exists() || classifyName(job.name).has(publishes) {
		return nil
	}
	entries := node.getChild("variables").listEntries()
	for _, item := range node.getChild("variables").listItems() {
		entries = append(entries, yamlEntry{item.getText("name"), item.getChild("value")})
	}
	if combinations := node.getChild("strategy", "matrix").listEntries(); len(combinations) > 0 {
		entries = append(entries, combinations[0].node.listEntries()...)
	}
	for _, entry := range entries {
		macros = macros.withValue(entry.key, expandAzureMacros(entry.node.getText(), macros))
	}
	if image := node.getText("pool", "vmImage"); image != "" {
		job.penalty = getPlatformPenalty(expandAzureMacros(image, macros))
	}
	for _, child := range slices.Concat(node.getChild("stages").listItems(), node.getChild("jobs").listItems()) {
		jobs = append(jobs, listAzureJobs(child, job, macros)...)
	}
	job.services = node.getChild("services").listNames()
	for _, item := range slices.DeleteFunc(node.getChild("steps").listItems(), isOptionalAzureNode) {
		directory := strings.Replace(expandAzureMacros(item.getText("workingDirectory"), macros), workspaceText, ".", 1)
		step := ciStep{script: expandAzureMacros(cmp.Or(item.getText("script"), item.getText("bash")), macros), directory: path.Clean(directory)}
		for _, entry := range item.getChild("env").listEntries() {
			step.env = step.env.withValue(entry.key, expandAzureMacros(entry.node.getText(), macros))
		}
		job.steps = append(job.steps, step)
	}
	if job.steps != nil {
		jobs = append(jobs, job)
	}
	return jobs
}

func isOptionalAzureNode(node yamlNode) bool {
	return node.getText("continueOnError") == "true" || node.getText("enabled") == "false" || azureSpecialConditionPattern().MatchString(node.getText("condition"))
}

func expandAzureMacros(text string, macros variables) string {
	return azureMacroPattern().ReplaceAllStringFunc(text, func(macro string) string {
		name := strings.Trim(macro, "$()")
		switch value, found := macros.getValue(name); {
		case found:
			return value
		case name == "Build.SourcesDirectory", name == "System.DefaultWorkingDirectory":
			return workspaceText
		case secretNamePattern().MatchString(name):
			return secretText
		}
		return unknownText
	})
}
