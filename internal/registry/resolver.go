// Package registry gives runs access to package registries. It finds the registries of the ecosystems that a
// commit uses, and copies the user's registry settings, without credentials, to where a run's tools read them.
package registry

import (
	"context"
	"fmt"
	"io"
	"slices"
	"sync"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/sync/errgroup"

	"github.com/drover/drover/internal/egress"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/sandbox"
)

const (
	cachedCommitCount = 16
	maxFileBytes      = 32 << 20
)

// Repository reads the files of a commit.
type Repository interface {
	ListFiles(ctx context.Context, commit string, paths ...string) ([]git.Entry, error)
	ReadBlobs(ctx context.Context, ids []string, read func(i int, content io.Reader) error) error
}

// Sandbox runs toolchain queries with the settings that any run gets.
type Sandbox interface {
	Run(ctx context.Context, c sandbox.Command) error
	// ListInheritedEnv returns the NAME=value entries that every command gets.
	ListInheritedEnv() []string
}

// Options are a Resolver's inputs.
type Options struct {
	Repository Repository
	Sandbox    Sandbox
	// SetupEnv holds the NAME=value entries that only setup gets. One may name a registry.
	SetupEnv []string
	// Commands are the configured setup and checks. A package manager that they name needs no manifest.
	Commands []string
}

// Resolver finds a project's registries. It does no work until it is used, and is safe for concurrent use.
type Resolver struct {
	options      Options
	userSettings func() map[*settingsFile]string
	ruleCache    *lru.Cache[string, []egress.Rule]

	mu           sync.Mutex              // held while rules are resolved, so that concurrent runs share the work
	queryResults map[*ecosystem][]string // registry URLs
}

// NewResolver returns a Resolver.
func NewResolver(options Options) *Resolver {
	ruleCache, _ := lru.New[string, []egress.Rule](cachedCommitCount) // fails only for a size below 1
	return &Resolver{options: options, userSettings: sync.OnceValue(readUserSettings), ruleCache: ruleCache, queryResults: map[*ecosystem][]string{}}
}

// ResolveRules returns the rules that allow the registries of commit, which no agent may have written.
// With an error, the rules are incomplete, and the next call tries again.
func (r *Resolver) ResolveRules(ctx context.Context, commit string) ([]egress.Rule, error) {
	if rules, found := r.ruleCache.Get(commit); found {
		return rules, nil
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if rules, found := r.ruleCache.Get(commit); found {
		return rules, nil
	}
	files, used, err := r.detectEcosystems(ctx, commit)
	if err != nil {
		return nil, err
	}
	var group errgroup.Group
	var repositoryURLs []string
	group.Go(func() (err error) {
		repositoryURLs, err = r.readRepositoryURLs(ctx, files, used)
		return err
	})
	group.Go(func() error { return r.queryToolchains(ctx, used) })
	err = group.Wait()

	rules := parseURLRules(repositoryURLs, true)
	for _, e := range used {
		rules = append(rules, parseURLRules(slices.Concat(r.queryResults[e], r.listUserURLs(e)), false)...)
		for _, rule := range egress.ParseRules(e.defaultHosts...) {
			rule.Port, rule.PublicOnly = httpsPort, true
			rules = append(rules, rule)
		}
	}
	if err == nil {
		r.ruleCache.Add(commit, rules)
	}
	return rules, err
}

// ResolveLoopbackPorts returns the ports of those of commit's registries that the user's settings put on this
// machine's loopback. Ports are forwarded before a run starts, so it queries no toolchain.
func (r *Resolver) ResolveLoopbackPorts(ctx context.Context, commit string) (ports []int, err error) {
	listPorts := func(e *ecosystem) []int { return listLoopbackPorts(parseURLRules(r.listUserURLs(e), false)) }
	if !slices.ContainsFunc(ecosystems, func(e *ecosystem) bool { return len(listPorts(e)) > 0 }) {
		return nil, nil
	}
	_, used, err := r.detectEcosystems(ctx, commit)
	for _, e := range used {
		ports = append(ports, listPorts(e)...)
	}
	return ports, err
}

// detectEcosystems returns the files of commit that are the project's own, and the ecosystems in use.
func (r *Resolver) detectEcosystems(ctx context.Context, commit string) (files []git.Entry, used []*ecosystem, err error) {
	if files, err = r.options.Repository.ListFiles(ctx, commit); err != nil {
		return nil, nil, fmt.Errorf("list the files of commit %s: %w", commit, err)
	}
	files = slices.DeleteFunc(files, func(file git.Entry) bool { return isVendored(file.Path) })
	for _, e := range ecosystems {
		if e.isNamedIn(r.options.Commands) || slices.ContainsFunc(files, func(file git.Entry) bool { return matchesAny(e.manifests, file.Path) }) {
			used = append(used, e)
		}
	}
	return files, used, nil
}

// readRepositoryURLs returns the registry URLs that files name.
func (r *Resolver) readRepositoryURLs(ctx context.Context, files []git.Entry, used []*ecosystem) (urls []string, err error) {
	var ids []string
	var parsers []urlParser
	for _, e := range used {
		for _, source := range e.repositoryFiles {
			for _, file := range files {
				if file.IsRegular() && matchesAny(source.patterns, file.Path) {
					ids, parsers = append(ids, file.ID), append(parsers, source.parseURLs)
				}
			}
		}
	}
	err = r.options.Repository.ReadBlobs(ctx, ids, func(i int, content io.Reader) error {
		text, err := io.ReadAll(io.LimitReader(content, maxFileBytes))
		urls = append(urls, parsers[i](normalizeText(text))...)
		return err
	})
	return urls, err
}
