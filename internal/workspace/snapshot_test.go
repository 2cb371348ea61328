package workspace

import (
	"fmt"
	"strings"
	"testing"

	"github.com/drover/drover/internal/sandbox"
)

const listChangesScript = `git -c core.quotePath=false diff-tree -r --name-status $BASE $TREE | tr '\t\n' ': '`

func describeOmitted(s Snapshot) string {
	var parts []string
	for _, file := range s.Omitted {
		parts = append(parts, fmt.Sprint(file.Path, ":", file.Reason))
	}
	return strings.Join(parts, " ")
}

func TestSnapshot_CommitsTheAgentsFilesAndReportsTheRest(t *testing.T) {
	withAndWithoutOverlays(t, func(f *fixture) {
		f.pools.Setup = Setup{Command: `mkdir -p data deps; echo setup | tee data/dev.db deps/a >generated`, Inputs: []string{".gitignore"}}
		f.createCommit(`printf 'lib/\ndeps/\n' >.gitignore; mkdir -p src vendored/node_modules; echo a | tee src/a.py >vendored/node_modules/a.js`)
		for _, c := range []struct{ script, changes, omitted string }{
			{`echo a >data/seed.sql`, "A:data/seed.sql", ""},
			{`mkdir src/lib; echo a >src/lib/util.sh`, "", "src/lib/util.sh:ignored"},
			{`mkdir src/lib; echo a | tee src/lib/util.sh >src/lib/b; git add -f src/lib/util.sh`, "A:src/lib/util.sh", "src/lib/b:ignored"},
			{`mkdir lib; git mv src/a.py lib; git commit -qm move`, "A:lib/a.py D:src/a.py", ""},
			{`git mv src moved`, "A:moved/a.py D:src/a.py", ""},
			{`echo b >>generated; echo b >deps/a; git add -A`, "", "deps/a:setup-output generated:setup-output"},
			{`echo b >>generated; git add -f generated data`, "A:generated", ""},
			{`rm .gitignore`, "D:.gitignore", ""},
			{`mkdir src/__pycache__; touch src/b.py src/__pycache__/a.pyc; git add -f .`, "A:src/b.py", "src/__pycache__/a.pyc:artifact"},
			{`mkdir -p env/bin; touch env/pyvenv.cfg env/bin/a env/bin/b env/bin/c; printf '\177ELF' >app; chmod +x app`, "", "app:artifact env/:artifact"},
			{`touch vendored/node_modules/b.js a.o; echo '!a.o' >>.gitignore`, "M:.gitignore A:a.o A:vendored/node_modules/b.js", ""},
		} {
			snapshot := f.runEdit("1", f.base, c.script)
			f.assertEqual(c.script, f.readSnapshot(snapshot, listChangesScript)+" | "+describeOmitted(snapshot), c.changes+" | "+c.omitted)
		}
	})
}

func TestSnapshot_KeepsLineEndings(t *testing.T) {
	f := newFixture(t, sandbox.Options{Off: true})
	f.base = f.createCommit(`printf 'a\r\nb\r\n' >crlf.bat; printf 'c\r\nd\n' >mixed.bat; printf 'e\n' >lf.bat; printf 'f\r\n' >crlf.txt; git add .; git commit -qm raw
		printf '* text=auto\n*.bat text eol=crlf\n*.txt text\n' >.gitattributes; git update-index --assume-unchanged *.bat *.txt`)
	const showChanges = `for name in $(git diff-tree -r --name-only --diff-filter=d $BASE $TREE); do echo "$name=$(git cat-file blob $TREE:$name | tr '\r\n' RN)"; done`
	for script, expected := range map[string]string{
		`touch *`:                         "",
		`touch *; echo x >other`:          "other=xN",
		`printf 'x\r\n' >>crlf.bat`:       "crlf.bat=aRNbRNxRN",
		`printf 'x\r\n' >>crlf.txt`:       "crlf.txt=fRNxRN",
		`printf 'x\r\n' >>lf.bat`:         "lf.bat=eNxN", // git checked it out with CRLF
		`mv crlf.bat moved.bat`:           "moved.bat=aRNbRN",
		`printf 'x\r\n' >fixture.http`:    "fixture.http=xRN",
		`printf 'x\r\n' >new.bat`:         "new.bat=xN",
		`touch *; echo >.gitattributes`:   ".gitattributes=N",
		`chmod +x crlf.bat; touch lf.bat`: "crlf.bat=aRNbRN",
	} {
		f.assertEqual(script, f.readSnapshot(f.runEdit("1", f.base, script), showChanges), expected)
	}
}

func TestSnapshot_RecoversTheFilesOfAKilledCall(t *testing.T) {
	withAndWithoutOverlays(t, func(f *fixture) {
		f.pools.Setup = Setup{Command: `mkdir data; touch data/dev.db`}
		runner, _ := f.prepareWorkspace(Edit, "1", f.createCommit(`echo a >a`))
		f.requireNoError(runner.workspace.SetOwner("call", f.base))
		f.requireNoError(runner.RunShell(f.Context(), `echo b >>a; touch data/seed.sql`))
		runner.workspace.Release()

		recovered, err := f.pools.Acquire(Edit, "call")
		f.requireNoError(err)
		defer recovered.Release()
		snapshot, err := recovered.Snapshot(f.Context())
		f.requireNoError(err)
		f.assertEqual("the work", recovered.UnsavedParentCommit("call")+" "+f.readSnapshot(snapshot, listChangesScript), f.base+" M:a A:data/seed.sql")
	})
}
