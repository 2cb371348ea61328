package cli_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/drover/drover/internal/cli"
	"github.com/drover/drover/internal/testenv"
)

// waitTimeout bounds a wait for an event that should occur promptly. It is not a performance assertion.
const waitTimeout = 3 * time.Minute

func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){"drover": func() { os.Exit(cli.Main()) }})
}

// TestScripts runs the scripts in testdata/script. Each command that they add to those of testscript is documented at
// its function.
func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata/script", Setup: setUpFixture, RequireUniqueNames: true,
		Cmds: map[string]func(*testscript.TestScript, bool, []string){
			"expect-exit":     adaptCommand(2, (*fixture).expectExit),
			"flatten-json":    adaptCommand(0, (*fixture).flattenJSON),
			"wait-for":        adaptCommand(2, (*fixture).waitForFile),
			"require-program": adaptCommand(1, (*fixture).requireProgram),
			"start-forge":     adaptCommand(1, (*fixture).startForge),
			"set-config":      adaptCommand(1, (*fixture).setConfig),
			"use-user-config": adaptCommand(0, (*fixture).moveConfigToUserDir),
			"add-issue":       adaptCommand(1, (*fixture).addIssue),
			"git":             adaptCommand(1, (*fixture).runGit),
			"commit-files":    adaptCommand(1, (*fixture).commitFiles),
			"merge-pr":        adaptCommand(1, (*fixture).mergePullRequest),
			"list-requests":   adaptCommand(0, (*fixture).listRequests),
			"start-webhook":   adaptCommand(1, (*fixture).startWebhook),
			"list-posts":      adaptCommand(0, (*fixture).listPosts),
			"start-mailpit":   adaptCommand(0, (*fixture).startMailpit),
			"list-mails":      adaptCommand(0, (*fixture).listMails),
		},
	})
}

// adaptCommand converts a fixture method to a script command that takes at least minArgCount arguments.
func adaptCommand(minArgCount int, run func(*fixture, []string)) func(*testscript.TestScript, bool, []string) {
	return func(script *testscript.TestScript, isNegated bool, args []string) {
		if isNegated || len(args) < minArgCount {
			script.Fatalf("the command takes at least %d arguments, and cannot be negated", minArgCount)
		}
		f := script.Value(fixtureKey{}).(*fixture)
		f.script = script
		run(f, args)
	}
}

// expectExit implements `expect-exit CODE PROGRAM ARG...`, which is `exec` with an exact exit code.
func (f *fixture) expectExit(args []string) {
	actual, err := 0, f.script.Exec(args[1], args[2:]...)
	if exitErr, ok := errors.AsType[*exec.ExitError](err); ok {
		actual, err = exitErr.ExitCode(), nil
	}
	f.script.Check(err)
	if strconv.Itoa(actual) != args[0] {
		f.script.Fatalf("got exit code %d, expected %s", actual, args[0])
	}
}

// flattenJSON implements `flatten-json`, which replaces the JSON in stdout by one line for each scalar or empty array,
// such as `.jobs.0.state = "merged"`.
func (f *fixture) flattenJSON([]string) {
	var document any
	f.script.Check(json.Unmarshal([]byte(f.script.ReadFile("stdout")), &document))
	var printValue func(path string, value any)
	printValue = func(path string, value any) {
		if object, ok := value.(map[string]any); ok {
			for key, member := range object {
				printValue(path+"."+key, member)
			}
		} else if array, _ := value.([]any); len(array) > 0 {
			for index, element := range array {
				printValue(fmt.Sprint(path, ".", index), element)
			}
		} else {
			encoded, _ := json.Marshal(value) // a decoded value always encodes
			fmt.Fprintf(f.script.Stdout(), "%s = %s\n", path, encoded)
		}
	}
	printValue("", document)
}

// waitForFile implements `wait-for PATTERN FILE`, which waits until FILE exists and matches PATTERN.
func (f *fixture) waitForFile(args []string) {
	pattern := regexp.MustCompile("(?m)" + args[0])
	for deadline := time.Now().Add(waitTimeout); ; time.Sleep(20 * time.Millisecond) {
		content, err := os.ReadFile(f.script.MkAbs(args[1]))
		if err == nil && pattern.Match(content) {
			return
		}
		if time.Now().After(deadline) {
			f.script.Fatalf("timed out with the content %q: %v", bytes.TrimSpace(content), err)
		}
	}
}

// requireProgram implements `require-program NAME`, which skips the script if the program is missing.
func (f *fixture) requireProgram(args []string) { testenv.RequireProgram(f.t, args[0]) }
