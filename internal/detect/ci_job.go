package detect

import (
	"slices"
	"strings"

	"github.com/drover/drover/internal/lazyregexp"
)

// Placeholders for text that the CI configuration does not determine. Both are undefined shell variables, so a command
// that contains one is never selected.
const (
	unknownText = "${CI_UNKNOWN}"
	secretText  = "${CI_SECRET}"
)

// workspaceText stands for the absolute path of the repository's root.
const workspaceText = "${GITHUB_WORKSPACE}"

const (
	// maxJobCount is the number of jobs after which the rest of a CI file is ignored.
	maxJobCount = 512
	// maxScriptLines is the number of lines after which the rest of a GitLab script is ignored.
	maxScriptLines = 1000
	// maxMatrixSize is the maximum number of combinations that are read from one matrix.
	maxMatrixSize = 64
	// maxNestingDepth limits includes, local actions, and tasks that call other tasks.
	maxNestingDepth = 6
)

// ciJob is one matrix combination of a CI job that runs for a pull request or a push to a branch.
type ciJob struct {
	file, name string
	// labels are the display names, matrix values and toolchains, which show whether the job is a special configuration.
	labels []string
	// penalty is higher if the job is less likely to be the project's main job, for a reason that labels do not show.
	penalty  int
	services []string
	steps    []ciStep
}

// ciStep is a script that runs in one shell.
type ciStep struct {
	script    string
	directory string // relative to the repository's root
	env       variables
	// isUpstream is set for a step of an earlier job whose artifacts this job uses.
	isUpstream bool
}

func markUpstream(steps []ciStep) []ciStep {
	steps = slices.Clone(steps)
	for i := range steps {
		steps[i].isUpstream = true
	}
	return steps
}

type variable struct {
	name, value string
	// isGlobal is set if all jobs of the file share the variable, so that it may be unrelated to a given command.
	isGlobal bool
}

// variables is an environment in order of definition.
type variables []variable

func (v variables) withValue(name, value string) variables {
	return append(slices.DeleteFunc(slices.Clone(v), func(other variable) bool { return other.name == name }), variable{name: name, value: value})
}

func (v variables) markGlobal() variables {
	v = slices.Clone(v)
	for i := range v {
		v[i].isGlobal = true
	}
	return v
}

func (v variables) getValue(name string) (value string, found bool) {
	if i := slices.IndexFunc(v, func(other variable) bool { return other.name == name }); i >= 0 {
		return v[i].value, true
	}
	return "", false
}

// optionalSecretPattern matches the tokens of caches, coverage services and the forge, without which a check still runs.
var optionalSecretPattern = lazyregexp.Regexp(`(?i)^(GITHUB|GH)_|CODECOV|COVERALLS|CC_TEST_REPORTER|CODACY|SONAR|DEVELOCITY|GRADLE_ENTERPRISE|CACHE|^TURBO_|^NX_`)

func (v variables) hasRequiredSecret() bool {
	return slices.ContainsFunc(v, func(entry variable) bool {
		return strings.Contains(entry.value, secretText) && !optionalSecretPattern().MatchString(entry.name)
	})
}

// readCIJobs returns the jobs of every supported CI system.
func readCIJobs(t projectFS) (jobs []ciJob) {
	for _, file := range listWorkflowFiles(t) {
		jobs = append(jobs, readWorkflowJobs(t, file)...)
	}
	return slices.Concat(jobs, readGitLabJobs(t), readAzureJobs(t))
}

// getPlatformPenalty returns the penalty for a runner's label or image. drover runs on Linux and macOS.
func getPlatformPenalty(runner string) int {
	switch runner = strings.ToLower(runner); {
	case strings.Contains(runner, "windows"):
		return 5
	case strings.Contains(runner, "macos"):
		return 3
	}
	return 0
}

// secretNamePattern matches the name of a credential. GitLab and Azure do not mark a reference to a secret.
var secretNamePattern = lazyregexp.Regexp(`(?i)TOKEN|SECRET|PASS|KEY|CREDENTIAL|AUTH`)
