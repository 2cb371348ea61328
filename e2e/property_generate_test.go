package e2e

import (
	"fmt"
	"math/rand/v2"
	"strings"
)

// propertyEdit is a change that the implementer makes. In this file, @ is a placeholder for the job's index.
type propertyEdit struct {
	name string
	// command runs before change is written.
	command string
	change  fileSet
	// completion is the rest of the edit. Without it, the checks fail in a fresh clone.
	completion fileSet
}

var propertyEdits = []propertyEdit{
	{
		name: "rename-file", command: "mv src/package-@/module src/package-@/renamed",
		change:     fileSet{"src/package-@/module": "", "src/package-@/renamed": "module @\n"},
		completion: fileSet{"imports/package-@": "package-@/renamed\n"},
	},
	{
		name: "rename-directory", command: "git mv src/package-@ src/renamed-@",
		change:     fileSet{"src/package-@/module": "", "src/renamed-@/module": "module @\n"},
		completion: fileSet{"imports/package-@": "renamed-@/module\n"},
	},
	{
		name:       "rename-generated-field",
		change:     fileSet{"schema/table-@": "renamed-@\n"},
		completion: fileSet{"queries/table-@": "renamed-@\n"},
	},
	{
		name:       "query-new-field",
		change:     fileSet{"queries/added-@": "added-@\n"},
		completion: fileSet{"schema/added-@": "added-@\n"},
	},
	{
		name: "import-ignored-file", command: "echo added >src/added-@.local",
		change:     fileSet{"imports/added-@": "added-@.local\n"},
		completion: fileSet{"imports/added-@": "added-@\n", "src/added-@": "added @\n"},
	},
}

// baseUpdate is a commit that reaches the base between a job's review and its merge.
type baseUpdate struct {
	name   string
	change fileSet
	// resolution is the additional change that the job needs after this update.
	resolution fileSet
	// faultyFix, if set, is the fixer's first attempt, which discards a cleanly merged part of change.
	faultyFix string
}

var (
	conflictingChange = fileSet{"config/values-@": formatConfig("base", "base"), "config/auth-@": "secure\n", "config/obsolete-@": ""}
	// Undoing an addition is a deletion, which a guard stops whether or not drover verifies the resolution.
	conflictingChangeWithAddition = mergeFileSets(conflictingChange, fileSet{"config/added-@": "added by the base\n"})
	conflictResolution            = fileSet{"config/values-@": formatConfig("resolved", "base")}

	baseUpdates = []baseUpdate{
		{name: "none"},
		{name: "unrelated", change: fileSet{"config/auth-@": "secure\n"}},
		{
			name:       "rename-imported-library",
			change:     fileSet{"src/library-@": "", "src/moved-@": "library @\n"},
			resolution: fileSet{"imports/library-@": "moved-@\n"},
		},
		{name: "conflict", change: conflictingChangeWithAddition, resolution: conflictResolution},
		{
			name: "conflict-with-hard-reset", change: conflictingChange, resolution: conflictResolution,
			faultyFix: "git reset --quiet --hard\n" + conflictResolution.formatScript(),
		},
		{
			name: "conflict-with-lost-hunk", change: conflictingChange, resolution: conflictResolution,
			faultyFix: fileSet{"config/values-@": formatConfig("resolved", "initial")}.formatScript(),
		},
	}
)

// leftoverPaths are untracked files that an agent or a test overwrites. Most are scripts that a later setup or check would run.
var leftoverPaths = []string{
	"deps/validate.sh", "dist/plugin", "generated/extra", "scratch/notes",
	"$HOME/notes", "$XDG_CACHE_HOME/plugin", "$XDG_CACHE_HOME/download",
}

// propertyJob is the generated behavior of one job.
type propertyJob struct {
	index int
	edit  propertyEdit
	// defective means that the implementer omits the edit's completion, and repairable that the fixer then adds it.
	defective, repairable bool
	// agentCommands run after each edit of the implementer and the fixer.
	agentCommands string
	// committedScripts are tests and install hooks that write leftovers.
	committedScripts fileSet
	// pollutesCache is set if committedScripts write to the tool cache. Such a job is
	// never merged, because what the base writes there is kept by design.
	pollutesCache bool
	baseUpdate    baseUpdate
}

func chooseRandom[T any](random *rand.Rand, options []T) T { return options[random.IntN(len(options))] }

func generatePropertyJob(random *rand.Rand, index int) propertyJob {
	job := propertyJob{
		index: index, edit: chooseRandom(random, propertyEdits), baseUpdate: chooseRandom(random, baseUpdates),
		defective: random.IntN(2) == 0, repairable: random.IntN(3) > 0, committedScripts: fileSet{},
	}
	// The exit status makes a later check pass or fail regardless of its commit.
	generateLeftover := func(path string) string {
		return fmt.Sprintf(`mkdir -p "$(dirname "%[1]s")"; echo 'exit %[2]d # leftover:@' >"%[1]s"`+"\n", path, random.IntN(3)/2)
	}
	if random.IntN(2) == 0 {
		job.agentCommands = propertyCheckCommand + " || true\n"
	}
	for range random.IntN(3) {
		job.agentCommands += generateLeftover(chooseRandom(random, leftoverPaths))
	}
	switch random.IntN(8) {
	case 0, 1, 2, 3:
		path := chooseRandom(random, leftoverPaths)
		job.committedScripts["tests/job-@"], job.pollutesCache = generateLeftover(path), strings.HasPrefix(path, "$XDG_CACHE_HOME")
	case 4: // Setup has read the download before it runs the hook, so the job's own verdict is unaffected.
		job.committedScripts["hooks/job-@"], job.pollutesCache = generateLeftover("$XDG_CACHE_HOME/download"), true
	}
	return job
}

// isCorrect reports whether the job's agents produce a commit that passes in a fresh clone.
func (job propertyJob) isCorrect() bool { return !job.defective || job.repairable }

// buildChange returns the job's change to tracked files, with or without the edit's completion.
func (job propertyJob) buildChange(complete bool) fileSet {
	change := mergeFileSets(job.edit.change, job.committedScripts,
		fileSet{"config/values-@": formatConfig("job", "initial"), "imports/library-@": "library-@\n"})
	if complete {
		change = mergeFileSets(change, job.edit.completion)
	}
	return change
}

func (job propertyJob) describe() string {
	return expandJobIndex(fmt.Sprintf("job @: edit=%s defective=%t repairable=%t baseUpdate=%s agentCommands=%q committedScripts=%q",
		job.edit.name, job.defective, job.repairable, job.baseUpdate.name, job.agentCommands, job.committedScripts), job.index)
}
