package registry

import (
	"context"
	"errors"
	"io"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/egress"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/sandbox"
)

// fakeRepository maps paths to content, for every commit.
type fakeRepository map[string]string

func (r fakeRepository) ListFiles(context.Context, string, ...string) (files []git.Entry, _ error) {
	for path := range r {
		files = append(files, git.Entry{Mode: "100644", ID: path, Path: path})
	}
	return files, nil
}

func (r fakeRepository) ReadBlobs(_ context.Context, ids []string, read func(int, io.Reader) error) (err error) {
	for i, id := range ids {
		err = errors.Join(err, read(i, strings.NewReader(r[id])))
	}
	return err
}

type fakeSandbox struct {
	env      []string
	output   string
	err      error
	runCount int
}

func (s *fakeSandbox) ListInheritedEnv() []string { return s.env }

func (s *fakeSandbox) Run(_ context.Context, c sandbox.Command) error {
	s.runCount++
	_, _ = io.WriteString(c.Stdout, s.output)
	return s.err
}

func newTestResolver(options Options) *Resolver {
	r := NewResolver(options)
	r.userSettings = func() map[*settingsFile]string { return nil }
	return r
}

func TestResolveRules_AllowsPrivateAddressesOnlyForUserRegistries(t *testing.T) {
	fake := &fakeSandbox{output: `  "registry": "https://mirror.test/",`, env: []string{"GOPROXY=https://unused.test"}}
	r := newTestResolver(Options{
		Sandbox: fake, SetupEnv: []string{"npm_config_registry=http://me:pw@setup.test:81"},
		Repository: fakeRepository{"a/package.json": "", "a/.npmrc": "registry=https://project.test", "a/node_modules/b/go.mod": ""},
	})
	expected := []egress.Rule{{Host: "project.test", Port: 443, PublicOnly: true}, {Host: "mirror.test", Port: 443}, {Host: "setup.test", Port: 81}}
	for _, commit := range []string{"first", "second"} {
		if rules, err := r.ResolveRules(t.Context(), commit); err != nil || !slices.Equal(rules, expected) {
			t.Errorf("got %+v and %v, expected %+v", rules, err, expected)
		}
	}
	if fake.runCount != 1 {
		t.Errorf("the toolchain was queried %d times, expected once", fake.runCount)
	}
}

func TestResolveRules_RetriesTimedOutQuery(t *testing.T) {
	fake := &fakeSandbox{err: context.DeadlineExceeded}
	r := newTestResolver(Options{Sandbox: fake, Repository: fakeRepository{}, Commands: []string{"(cd docs&&npx serve)"}})
	if _, err := r.ResolveRules(t.Context(), "commit"); !errors.Is(err, context.DeadlineExceeded) {
		t.Errorf("got error %v, expected the timeout", err)
	}
	fake.err, fake.output = &sandbox.ExitError{Code: 1}, "registry=https://mirror.test"
	if rules, err := r.ResolveRules(t.Context(), "commit"); err != nil || len(rules) != 1 {
		t.Errorf("got %+v and %v, expected one rule", rules, err)
	}
}

func TestResolveLoopbackPorts_UsesOnlyUserSettings(t *testing.T) {
	fake := &fakeSandbox{env: []string{"GOPROXY=http://localhost:3000,direct", "NPM_CONFIG_REGISTRY=http://127.0.0.1:4873", "PIP_INDEX_URL=http://localhost:3141"}}
	r := newTestResolver(Options{Sandbox: fake, Repository: fakeRepository{"go.mod": "", "package.json": "", ".npmrc": "registry=http://localhost:22"}})
	ports, err := r.ResolveLoopbackPorts(t.Context(), "commit")
	if expected := []int{3000, 4873}; err != nil || !slices.Equal(ports, expected) || fake.runCount > 0 {
		t.Errorf("got %v and %v after %d queries, expected %v after none", ports, err, fake.runCount, expected)
	}
}
