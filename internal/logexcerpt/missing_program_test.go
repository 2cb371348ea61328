package logexcerpt

import "testing"

func TestFindMissingProgram_ParsesNotFoundMessages(t *testing.T) {
	for log, expected := range map[string]string{
		"/bin/sh: 2: golangci-lint: not found\n\n[exit status 127]\n":                                    "golangci-lint",
		"> eslint .\n\nsh: line 1: eslint: command not found\n\n[exit status 127]\n":                     "eslint",
		"make: ruff: No such file or directory\nmake: *** [Makefile:2: lint] Error 127\n[exit status 2]": "ruff",
		"/usr/bin/env: 'node': No such file or directory\n[exit status 127]":                             "node",
		"/usr/bin/python3: No module named pytest\n[exit status 1]":                                      "pytest",
		"error: no such command: `clippy`\n[exit status 101]":                                            "clippy",
		"go: no such tool \"staticcheck\"\n[exit status 2]":                                              "staticcheck",
		"npm error npx canceled due to missing packages and no YES option: [\"eslint@9.0.0\"]\n":         "eslint",
		"lookup: user: not found\n[exit status 1]":                                                       "",
		"ModuleNotFoundError: No module named 'cart'\n[exit status 1]":                                   "",
	} {
		if actual := FindMissingProgram(log); actual != expected {
			t.Errorf("FindMissingProgram(%q) = %q, expected %q", log, actual, expected)
		}
	}
}
