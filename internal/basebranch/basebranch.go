// Package basebranch resolves the base branch from which new jobs start.
package basebranch

import (
	"context"
	"fmt"
	"sync"
	"time"
)

// defaultBranchTTL is how long the name of the remote's default branch is cached.
const defaultBranchTTL = time.Minute

// Resolver resolves the name of the base branch for new jobs.
type Resolver struct {
	// Configured is the value of `base` or --base. If it is empty, the base is the remote's default branch.
	Configured       string
	GetDefaultBranch func(context.Context) (string, error)
	FetchBranches    func(context.Context) (map[string]string, error)

	mutex      sync.Mutex
	cachedName string
	expiresAt  time.Time
}

// IsExplicit reports whether the base is configured.
func (b *Resolver) IsExplicit() bool { return b.Configured != "" }

// GetName returns the base branch's name, using the cached value until it expires.
func (b *Resolver) GetName(ctx context.Context) (string, error) { return b.resolveName(ctx, false) }

// RefreshName is GetName without the cache.
func (b *Resolver) RefreshName(ctx context.Context) (string, error) {
	return b.resolveName(ctx, true)
}

func (b *Resolver) resolveName(ctx context.Context, bypassCache bool) (string, error) {
	if b.Configured != "" {
		return b.Configured, nil
	}
	b.mutex.Lock()
	defer b.mutex.Unlock()
	if bypassCache || !time.Now().Before(b.expiresAt) {
		name, err := b.GetDefaultBranch(ctx)
		if err != nil {
			return "", err
		}
		b.cachedName, b.expiresAt = name, time.Now().Add(defaultBranchTTL)
	}
	return b.cachedName, nil
}

// FetchTip fetches the remote, and returns the name and tip commit of the base branch.
func (b *Resolver) FetchTip(ctx context.Context) (name, tip string, err error) {
	branches, err := b.FetchBranches(ctx)
	if err == nil {
		name, err = b.GetName(ctx)
	}
	if err == nil {
		tip, err = FindTip(branches, name)
	}
	return name, tip, err
}

// FindTip returns the tip of the base branch name, or an error if branches does not contain it.
func FindTip(branches map[string]string, name string) (string, error) {
	if tip := branches[name]; tip != "" {
		return tip, nil
	}
	return "", fmt.Errorf("the base branch %s is not on the remote: push that branch, or set a different base branch with `base` or --base", name)
}
