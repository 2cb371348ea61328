package app

import (
	"cmp"
	"context"
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/event"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/azure"
	"github.com/drover/drover/internal/forge/gitea"
	"github.com/drover/drover/internal/forge/github"
	"github.com/drover/drover/internal/forge/gitlab"
	"github.com/drover/drover/internal/forge/local"
	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/httpclient"
	"github.com/drover/drover/internal/notify"
	"github.com/drover/drover/internal/sanitize"
)

func newForge(ctx context.Context, s Settings, events event.Sink) (_ forge.Forge, err error) {
	options := httpclient.Options{OnWait: func(w httpclient.Wait) { events.Warn(event.RequestDelayed, "", "the forge: {cause}", w) }}
	if strings.HasPrefix(s.Config.Forge.URL, "https:") {
		// A user who cloned from a forge with a private CA has most likely configured that CA in git.
		if file := cmp.Or(s.Config.Forge.CAFile, s.Checkout.FindCAFile(ctx, s.Config.Forge.URL)); file != "" {
			if options.Base, err = httpclient.NewTransportWithCA(file); err != nil {
				return nil, err
			}
		}
	}
	client := httpclient.NewClient(options)
	switch f := s.Config.Forge; f.Kind {
	case config.ForgeGitHub:
		o := github.Options{URL: f.URL, Repo: f.Repo, App: github.App{ID: int64(f.AppID), PrivateKeyFile: f.PrivateKeyFile}, Project: f.Project, Client: client}
		if f.AppID == 0 {
			o.Token = github.FindToken(f.URL)
		}
		return github.New(o)
	case config.ForgeGitLab:
		return gitlab.New(gitlab.Options{URL: f.URL, Repo: f.Repo, Token: os.Getenv("GITLAB_TOKEN"), Client: client})
	case config.ForgeAzure:
		return azure.New(azure.Options{URL: f.URL, Repo: f.Repo, Token: os.Getenv("AZURE_DEVOPS_PAT"), Client: client})
	case config.ForgeGitea:
		return gitea.New(gitea.Options{URL: f.URL, Repo: f.Repo, Token: os.Getenv("GITEA_TOKEN"), Client: client, CacheDir: filepath.Join(s.repoDir(), "gitea"), ReadyLabels: s.listReadyLabels()})
	}
	return local.New(s.Checkout.Root), nil
}

// newGitLogin returns the credentials with which git reaches the forge.
func (s Settings) newGitLogin(f forge.Forge) git.Credentials {
	info := f.Info()
	login := git.Credentials{URL: info.URL, User: info.GitUser, Password: info.GitPassword, CAFile: s.Config.Forge.CAFile}
	if gitHub, ok := f.(*github.Forge); ok && s.Config.Forge.AppID != 0 {
		login.RenewPassword = gitHub.GetToken
	}
	return login
}

// withRenewedTokens extends listSecrets by the tokens that the forge obtains while drover runs.
func withRenewedTokens(f forge.Forge, listSecrets func() []string) func() []string {
	gitHub, ok := f.(*github.Forge)
	if !ok {
		return listSecrets
	}
	return func() []string { return slices.Concat(listSecrets(), gitHub.ListTokens()) }
}

// newLocalMerger returns the merge function for the local board, which has no server to perform merges.
func newLocalMerger(mirror *git.Mirror) func(context.Context, forge.PullRequest, forge.MergeOptions) error {
	return func(ctx context.Context, pr forge.PullRequest, options forge.MergeOptions) error {
		err := mirror.MergeIntoBase(ctx, git.MergeOptions{
			Branch: pr.Head, Commit: options.HeadCommit, Base: pr.Base, BaseTip: options.BaseCommit,
			Squash: options.Method == forge.MethodSquash, Rebase: options.Method == forge.MethodRebase, Message: sanitize.JoinParagraphs(options.Title, options.Message).String(),
		})
		switch {
		case errors.Is(err, git.ErrBranchMoved):
			return forge.ErrHeadMoved
		case errors.Is(err, git.ErrFastForwardRefused), errors.Is(err, git.ErrCannotRebase), errors.Is(err, git.ErrRejected):
			return &forge.MergeBlockedError{Reason: err.Error(), Manual: true}
		}
		return err
	}
}

// NewNotifier validates the notification settings and returns a notifier. It makes no network request.
func (s Settings) NewNotifier() (*notify.Notifier, error) {
	return notify.New(s.Config.Notify, os.Getenv)
}
