package guard

import (
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"
)

// globs is a list of lower-case patterns. Paths are lower-cased before matching.
type globs []string

func (g globs) match(file string) bool {
	file = strings.ToLower(file)
	return slices.ContainsFunc(g, func(glob string) bool { return doublestar.MatchUnvalidated(glob, file) })
}

// pathGuards lists the guards that are triggered by a file's path.
var pathGuards = []struct {
	kind  Kind
	paths globs
}{
	{CI, ciPaths},
	{DroverConfig, globs{".drover/**"}},
	{AgentInstructions, globs{
		"**/{agents,claude,claude.local,gemini,agents.override}.md", "**/.{agent,agents,claude,codex,cursor,gemini,hatch3r,opencode,windsurf}/**",
		"**/.{cursorrules,windsurfrules,clinerules,mcp.json}", "opencode.{json,jsonc}",
		".github/{copilot-instructions.md,instructions/**,prompts/**,agents/**,skills/**}",
	}},
	{Migration, globs{
		"**/{migrations,migration,db/migrate,alembic/versions,db/changelog,drizzle,flyway,liquibase}/**",
		"**/*.{up,down}.sql", "**/v[0-9]*__*.sql", "**/{schema.prisma,db/schema.rb,db/structure.sql}",
	}},
	{SecurityRules, globs{
		"**/{firestore,storage,database,security}.rules*", "**/*.{rego,cedar}", "**/{codeowners,.htaccess,.gitleaks.toml,.gitleaksignore,.snyk,.trivyignore}",
		"**/{iam,rbac,acl,security-rules}/**/*.{json,yml,yaml,tf}",
		"**/{,*[-_.]}{iam,rbac,networkpolicy,network-policy,clusterrole,rolebinding,clusterrolebinding}{,[-_.]*}.{json,yml,yaml,tf}",
		".{gitmodules,lfsconfig}",
	}},
}

var (
	ciPaths = globs{
		".{github,gitea,forgejo}/{workflows,actions}/**", "**/{.gitlab-ci,*.gitlab-ci}.{yml,yaml}", ".gitlab/{ci/**,**/*.gitlab-ci.yml,*.yml}",
		"**/{,.}azure-pipelines*.{yml,yaml}", ".azuredevops/**/*.{yml,yaml}",
		".{azure-pipelines,pipelines,circleci,buildkite,woodpecker,tekton,semaphore,teamcity,ci}/**",
		"**/jenkinsfile*", "{.travis,.drone,.woodpecker,.cirrus,appveyor,.appveyor,bitbucket-pipelines,cloudbuild,buildspec,bitrise,codemagic}.{yml,yaml}",
	}
	// checkSettings matches the configuration files of test runners and linters.
	checkSettings = globs{
		"**/{pytest.ini,tox.ini,noxfile.py,.coveragerc,ruff.toml,.ruff.toml,.flake8,mypy.ini,.pre-commit-config.yaml,.rspec,phpunit.xml,phpunit.xml.dist}",
		"**/{jest,vitest,playwright,eslint}.config.*", "**/.{golangci,mocharc,eslintrc}*", "**/.eslintignore", ".{husky,githooks}/**",
		"**/{.pytest.ini,pytest.toml,.pytest.toml,.nycrc*,.c8rc*,karma.conf.*,ava.config.*,vitest.workspace.*,.taprc}", "**/node_modules/.bin/*",
	}
	testNames = globs{
		"**/*{_test,_unittest,_spec,.test,.spec,.e2e-spec,.cy}.*", "**/{test_*,tests,conftest}.py", "**/*.bats", "test.{js,cjs,mjs,ts,py}",
	}
	testDirectoryPaths = globs{"**/{test,tests,spec,__tests__,e2e,*.tests}/**"}
	documentPaths      = globs{
		"**/*.{md,mdx,markdown,rst,adoc,png,jpg,jpeg,gif,webp,ico,pdf}", "{docs,doc}/**/*.{txt,svg,html}",
		"**/{license,licence,notice,authors,contributors,changelog,readme,copying}{,.txt,-mit,-apache}",
	}
)

// IsCI reports whether a file defines what CI runs.
func IsCI(file string) bool { return ciPaths.match(file) }

// IsTest reports whether a file is one of a project's tests.
func IsTest(file string) bool {
	return (hasTestName(file) || testDirectoryPaths.match(file)) && IsCode(file)
}

// hasTestName reports whether file is named like a test. Class names are matched case-sensitively, so that Contest.java
// does not match.
func hasTestName(file string) bool {
	return testNames.match(file) || doublestar.MatchUnvalidated("**/*{Test,Tests,Spec}.{java,kt,cs,php,swift,scala,groovy}", file)
}

// mayContainTests reports whether file is a test source file, or any Rust source file, since Rust tests are inline.
func mayContainTests(file string) bool {
	return IsTest(file) && isSource(file) || strings.HasSuffix(file, ".rs")
}

var sourceExtensions = strings.Fields(`.go .py .js .jsx .mjs .cjs .ts .tsx .mts .cts .coffee .vue .svelte .rs .java .kt .scala .groovy .cs .fs .php .swift .m
	.c .cc .cpp .cxx .h .hpp .rb .ex .exs .erl .dart .sh .bash .zsh .bats .ps1 .pl .pm .t .lua .r .jl .hs .ml .clj .zig`)

// isSource reports whether file has the extension of a programming language.
func isSource(file string) bool {
	return slices.Contains(sourceExtensions, strings.ToLower(path.Ext(file)))
}

// IsCode reports whether file is neither documentation nor an image.
func IsCode(file string) bool { return !documentPaths.match(file) }
