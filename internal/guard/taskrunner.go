package guard

import (
	"path"
	"slices"
	"strings"

	"github.com/drover/drover/internal/lazyregexp"
)

// taskFile is where a task runner reads its tasks.
type taskFile struct {
	names []string
	// keys is the path to the tasks in a manifest that has other content too.
	keys []string
}

var taskFiles = map[string]taskFile{
	"just":       {names: []string{"justfile", "Justfile", ".justfile", "JUSTFILE"}},
	"task":       {names: []string{"Taskfile.yml", "taskfile.yml", "Taskfile.yaml", "taskfile.yaml", "Taskfile.dist.yml", "Taskfile.dist.yaml"}},
	"rake":       {names: []string{"Rakefile", "rakefile", "Rakefile.rb"}},
	"tox":        {names: []string{"tox.ini", "tox.toml"}},
	"nox":        {names: []string{"noxfile.py"}},
	"invoke":     {names: []string{"tasks.py"}},
	"mage":       {names: []string{"magefile.go"}},
	"gulp":       {names: []string{"gulpfile.js", "gulpfile.mjs", "gulpfile.ts"}},
	"grunt":      {names: []string{"Gruntfile.js"}},
	"turbo":      {names: []string{"turbo.json"}},
	"nx":         {names: []string{"nx.json", "project.json"}},
	"pre-commit": {names: []string{".pre-commit-config.yaml"}},
	"mise":       {[]string{"mise.toml", ".mise.toml"}, []string{"tasks"}},
	"deno":       {[]string{"deno.json"}, []string{"tasks"}},
	"composer":   {[]string{"composer.json"}, []string{"scripts"}},
	"poe":        {[]string{pyproject}, []string{"tool", "poe"}},
	"pdm":        {[]string{pyproject}, []string{"tool", "pdm", "scripts"}},
	"hatch":      {[]string{pyproject}, []string{"tool", "hatch", "envs"}},
}

// taskInclude captures the file or directory that a justfile or Taskfile includes.
var taskInclude = lazyregexp.Regexp(`(?m)^(?:import\??|mod\?? +\w+) +['"](.+)['"]|^mod\?? +(\w+) *$`)

// traceTaskRunner traces all the tasks of program, if it is a task runner.
func (t *tracer) traceTaskRunner(program string, arguments []string, s scope) {
	tasks, isRunner := taskFiles[program]
	if !isRunner {
		return
	}
	var files []string
	for _, directory := range s.changeDirectory(arguments, "--dir", "-d").directories {
		files = append(files, listAncestorPaths(directory, tasks.names...)...)
	}
	for _, value := range getOptionValues(arguments, "--justfile", "--taskfile", "--rakefile", "--noxfile", "-f", "-t") {
		files = append(files, s.resolvePaths(value)...)
	}
	for _, file := range files {
		t.traceTaskFile(file, tasks)
	}
	if program == "rake" {
		t.addFiles(t.tree.findFiles(func(file string) bool { return path.Ext(file) == ".rake" }))
	}
}

func (t *tracer) traceTaskFile(name string, tasks taskFile) {
	file, directory := t.resolveFile(name), path.Dir(name)
	if !t.markVisited("tasks", file, tasks.keys) {
		return
	}
	text, s := t.tree.readFile(file), newScope(directory, file)
	manifest, isStructured := readManifest(file, text)
	for _, key := range tasks.keys {
		manifest = getSubsection(manifest, key)
	}
	if t.addPart(file, manifest); tasks.keys == nil || !isStructured && text != "" {
		t.files[file] = true
	}
	commands, includes := collectStrings(manifest), collectStrings(manifest["includes"])
	if !isStructured && !isSource(file) {
		commands = strings.Split(strings.ReplaceAll(text, "\\\n", " "), "\n")
	}
	for _, command := range commands {
		t.traceShell(strings.TrimLeft(command, " \t@-"), s)
	}
	if tasks.keys == nil {
		t.traceMentions(text, s)
	}
	for _, match := range taskInclude().FindAllStringSubmatch(text, -1) {
		includes = append(includes, match[1], match[2]+".just", match[2]+"/mod.just")
	}
	for _, include := range includes {
		for _, candidate := range slices.Concat([]string{""}, tasks.names) {
			if included := path.Join(directory, include, candidate); t.tree.hasFile(included) {
				t.traceTaskFile(included, tasks)
			}
		}
	}
}
