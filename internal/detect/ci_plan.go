package detect

import (
	"cmp"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/internal/lazyregexp"
)

// maxTestJobCount is the maximum number of jobs whose tests become checks.
const maxTestJobCount = 8

// Words in the names and labels of jobs, as space-separated lists.
const (
	specialJobWords = "integration nightly beta alpha canary next head dev experimental preview latestdeps msrv min minimal minimum lowest oldest old legacy compat compatibility " +
		"downstream upstream miri wasm wasi cross arm aarch android ios native graal graalvm sanitizer sanitizers asan tsan valgrind pypy jruby truffleruby deno bun " +
		"smoke stress slow flaky perf performance codeql security examples example docs doc reproducible release race"
	mainJobWords = "test tests testing unit build ci check linux ubuntu unix main"
)

// auxiliaryDirectories hold code that is not the product.
const auxiliaryDirectories = "example examples sample samples demo demos doc docs website site bench benches benchmark benchmarks fuzz e2e playground " +
	"template templates fixtures testdata test tests tools hack scripts vendor third_party node_modules build dist target venv"

func isAuxiliaryDirectory(directory string) bool {
	return slices.ContainsFunc(strings.Split(strings.ToLower(directory), "/"), func(name string) bool {
		return isListed(name, auxiliaryDirectories) || name != "." && strings.IndexAny(name, "._") == 0
	})
}

// jobPlan holds the commands of a CI job that drover can run.
type jobPlan struct {
	ciJob
	index, score int
	installs     []command
	// checks are the tests and the builds, in the job's order.
	checks []command
	lints  []lintStep
	// generators are the commands whose output the job compares with the committed files.
	generators []command
	// components are what checks tests, and unreadable are those whose tests cannot be taken.
	components, unreadable []component
}

// lintStep is a linter with the builds that precede it.
type lintStep struct {
	command
	prerequisites []command
}

// component is the part of a repository that one ecosystem builds in one directory.
type component struct {
	directory string
	ecosystem ecosystem
}

func (c command) listComponents() (components []component) {
	for _, e := range c.ecosystems {
		components = append(components, component{c.getTargetDirectory(), e})
	}
	if components == nil {
		return []component{{directory: c.getDirectory()}}
	}
	return components
}

func (p *jobPlan) formatSource() string { return fmt.Sprintf("job %s of %s", p.name, p.file) }

// planJobs returns the plans of all jobs, with the most likely main job first.
func planJobs(z analyzer) (plans []*jobPlan) {
	firstIndexes := map[string]int{}
	for i, job := range readCIJobs(z.files) {
		plan := &jobPlan{ciJob: job}
		if classifyName(job.name).has(publishes|needsHost) && !containsAnyWord(splitName(job.name), "test tests") {
			continue
		}
		plan.addCommands(listCommands(z, job))
		firstIndexes[plan.formatSource()] = cmp.Or(firstIndexes[plan.formatSource()], i+1)
		plan.index, plan.score = firstIndexes[plan.formatSource()], plan.computeScore()
		plans = append(plans, plan)
	}
	// Of a matrix's combinations, the one with the fewest options is the default configuration.
	slices.SortStableFunc(plans, func(a, b *jobPlan) int {
		return cmp.Or(b.score-a.score, a.index-b.index, a.countOptions()-b.countOptions())
	})
	return plans
}

// countOptions returns the number of words in the job's test commands.
func (p *jobPlan) countOptions() (count int) {
	for _, c := range p.checks {
		if c.traits.has(tests) {
			count += len(strings.Fields(c.String()))
		}
	}
	return count
}

func (p *jobPlan) addCommands(commands []ciCommand) {
	var pending, generators []command // pending commands count only if a test follows
	for _, c := range commands {
		if slices.Contains(c.programs, "docker") && len(p.components) == 0 && containsAnyWord(strings.Fields(c.text), "up") {
			p.services = appendMissing(slices.Clone(p.services), "Docker Compose")
		}
		switch t := c.traits; {
		case t.has(comparesTree) && !t.has(tests|lints):
			p.generators, generators = append(p.generators, generators...), nil
		case t.has(publishes | needsHost | isAuxiliary), c.isUpstream && t.has(tests|lints):
		case !c.isUsable:
			if t.has(tests) {
				p.unreadable = append(p.unreadable, c.listComponents()...)
			}
		case t.has(tests):
			p.checks, pending = slices.Concat(p.checks, pending, []command{c.command}), nil
			p.components = appendMissing(p.components, c.listComponents()[0])
		case t.has(lints) && !t.has(formats) && !isGenerator(c.command):
			p.lints = append(p.lints, lintStep{c.command, slices.DeleteFunc(slices.Concat(p.checks, pending), isUnneededByLinter)})
		case t.has(installs) && !t.has(builds|generates):
			p.installs = append(p.installs, c.command)
		case t.has(formats) && !t.has(builds|generates):
			generators = append(generators, c.command)
		case t.has(builds | generates | prepares), t.has(isTask) && c.getEcosystem() == nodeEcosystem:
			pending = append(pending, c.command)
			if t.has(generates) {
				generators = append(generators, c.command)
			}
		}
	}
	p.checks = append(p.checks, slices.DeleteFunc(pending, isUnneededAfterTests)...)
	p.checks = p.checks[:min(len(p.checks), maxCommandCount)]
}

// isGenerator reports whether c is named as a generator, which may lint its own output.
func isGenerator(c command) bool {
	return c.traits.has(generates) && classifyName(c.text).has(generates)
}

// isUnneededAfterTests is false for a build that checks the code. Any other late step packages the code.
func isUnneededAfterTests(c command) bool {
	return !c.traits.has(builds) || !slices.Contains([]ecosystem{nodeEcosystem, goEcosystem, cargoEcosystem}, c.getEcosystem()) || strings.Contains(c.text, "--release")
}

// isUnneededByLinter is false for the steps whose output a linter may read. Other toolchains build what they lint.
func isUnneededByLinter(c command) bool {
	isNodeBuild := c.traits.has(builds|prepares) && c.getEcosystem() == nodeEcosystem
	return c.traits.has(tests) || isAuxiliaryDirectory(c.getTargetDirectory()) || !c.traits.has(generates) && !isNodeBuild && !slices.Contains(c.programs, "chmod")
}

var prereleasePattern = lazyregexp.Regexp(`\d[.-]?(ea|rc|t)\b`)

// computeScore returns a higher value the more p resembles the job that a contributor would run locally.
func (p *jobPlan) computeScore() int {
	score := -p.penalty - 2*min(len(p.unreadable), 1) - 2*min(len(p.services), 1)
	jobWords, fileWords := splitName(p.name), splitName(strings.TrimSuffix(path.Base(p.file), path.Ext(p.file)))
	labels := strings.Join(p.labels, " ")
	for _, words := range [][]string{jobWords, fileWords, splitName(labels)} {
		if containsAnyWord(words, specialJobWords) || classifyName(strings.Join(words, " ")).has(publishes|needsHost) {
			score -= 4
		}
	}
	if prereleasePattern().MatchString(labels) || strings.Contains(formatSequence(p.checks), "+nightly") {
		score -= 4
	}
	for _, words := range [][]string{jobWords, fileWords} {
		if containsAnyWord(words, mainJobWords) {
			score++
		}
	}
	if !slices.ContainsFunc(jobWords, func(word string) bool { return !isListed(word, mainJobWords+" and run") }) {
		score++
	}
	return score
}

// maxNonstandardJobScore is the highest score of a job that has a special name and no conventional one to compensate.
const maxNonstandardJobScore = -3

// selectTestJobs returns the best job for each component. If hasFallback is set, it returns no special configuration of
// a Linux job.
func selectTestJobs(plans []*jobPlan, hasFallback bool) (selected []*jobPlan) {
	var covered []component
	for _, p := range plans {
		isNew := func(c component) bool {
			return !isAuxiliaryDirectory(c.directory) && !slices.ContainsFunc(covered, func(other component) bool {
				return other.directory == c.directory && (other.ecosystem == c.ecosystem || other.ecosystem == "" || c.ecosystem == "")
			})
		}
		// A job that is far below the first is a special configuration, even if it uses another ecosystem.
		isSpecial := len(selected) > 0 && p.score < selected[0].score-3 || hasFallback && p.score+p.penalty <= maxNonstandardJobScore
		if len(selected) < maxTestJobCount && !isSpecial && slices.ContainsFunc(p.components, isNew) {
			selected = append(selected, p)
			for _, c := range p.checks {
				if c.traits.has(tests) {
					covered = append(covered, c.listComponents()...)
				}
			}
		}
	}
	return selected
}
