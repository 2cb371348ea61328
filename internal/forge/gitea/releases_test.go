package gitea_test

import (
	"maps"
	"slices"
	"strings"
	"testing"

	sdk "code.gitea.io/sdk/gitea"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/gitea"
	"github.com/drover/drover/internal/forge/gitea/giteatest"
)

func (r repoFixture) newForgeForRelease(release giteatest.Release) (*gitea.Forge, *giteatest.Proxy) {
	proxy := r.server.NewProxy(r.t, r.TestForge, release)
	return r.newForgeWith(func(o *gitea.Options) { o.URL = proxy.URL }), proxy
}

// addTeam gives a new team access to the repository, and returns a function that adds a member.
func (r repoFixture) addTeam(name string, units map[string]string) (addMember func(login string)) {
	admin := r.server.AdminClient()
	team, _, err := admin.CreateTeam(org, sdk.CreateTeamOption{Name: name + "-" + r.name, Permission: sdk.AccessModeRead, UnitsMap: units})
	requireNoError(r.t, err)
	requireNoError(r.t, discardValue(admin.AddRepoTeam(org, r.name, team.Name)))
	r.t.Cleanup(func() { requireNoError(r.t, discardValue(admin.DeleteTeam(team.ID))) })
	return func(login string) { requireNoError(r.t, discardValue(admin.AddTeamMember(team.ID, login))) }
}

func (r repoFixture) setCollaborator(login string, mode sdk.AccessMode) {
	requireNoError(r.t, discardValue(r.server.AdminClient().AddCollaborator(org, r.name, login, sdk.AddCollaboratorOption{Permission: &mode})))
}

// assertWriters requires exactly the expected writers, and a caveat that contains expectedCaveat, or none if that is empty.
func assertWriters(t *testing.T, f *gitea.Forge, expectedCaveat string, expected ...string) {
	t.Helper()
	writers, err := f.CheckWriteAccess(t.Context(), []string{giteatest.Owner, giteatest.Bot, string(forgetest.Writer), string(forgetest.UntrustedUser)})
	maps.DeleteFunc(writers, func(_ string, isWriter bool) bool { return !isWriter })
	if slices.Sort(expected); err != nil || !slices.Equal(slices.Sorted(maps.Keys(writers)), expected) {
		t.Errorf("the writers are %v, %v, expected %v", writers, err, expected)
	}
	if caveat, err := f.CheckSetup(t.Context()); err != nil || !strings.Contains(caveat, expectedCaveat) || (caveat == "") != (expectedCaveat == "") {
		t.Errorf("the warning is %q, %v, expected %q", caveat, err, expectedCaveat)
	}
}

func TestWriters_ExcludesReadersOnEveryRelease(t *testing.T) {
	r := newSerialRepoFixture(t)
	const owner, bot, writer, untrustedUser = giteatest.Owner, giteatest.Bot, string(forgetest.Writer), string(forgetest.UntrustedUser)
	forgejo, _ := r.newForgeForRelease(giteatest.Forgejo16)
	gitea127, _ := r.newForgeForRelease(giteatest.Gitea127)
	gitea29, _ := r.newForgeForRelease(giteatest.Gitea29)

	r.setCollaborator(untrustedUser, sdk.AccessModeRead)
	assertWriters(t, forgejo, "", owner, bot, writer)
	assertWriters(t, gitea127, "", owner, bot, writer)
	assertWriters(t, gitea29, "make it an admin of", owner, bot)

	requireNoError(t, discardValue(r.server.AdminClient().DeleteCollaborator(org, r.name, untrustedUser)))
	r.addTeam("readers", map[string]string{"repo.code": "read", "repo.issues": "read"})(untrustedUser)
	assertWriters(t, forgejo, "", owner, bot, writer)
	assertWriters(t, gitea127, "(readers-"+r.name+")", owner, bot)
	assertWriters(t, gitea29, "make it an admin of", owner, bot)

	r.setCollaborator(bot, sdk.AccessModeAdmin)
	assertWriters(t, gitea127, "", owner, bot, writer)
	assertWriters(t, gitea29, "", owner, bot, writer)

	// A team's access to single units does not show in a member's permission.
	addCoder := r.addTeam("coders", map[string]string{"repo.code": "write", "repo.issues": "read"})
	addCoder(untrustedUser)
	assertWriters(t, gitea29, "(coders-"+r.name+")", owner, bot, writer)
	addCoder(bot)
	assertWriters(t, gitea29, "", owner, bot, writer, untrustedUser)
	r.setCollaborator(bot, sdk.AccessModeWrite)
	assertWriters(t, gitea29, "make it an admin of", owner, bot, untrustedUser)
}

func TestWriters_IncludesOwnerOfPersonalRepositoryOnGitea29(t *testing.T) {
	r := newRepoFixture(t)
	writer := string(forgetest.Writer)
	_, _, err := r.server.AdminClient().AdminCreateRepo(writer, sdk.CreateRepoOption{Name: r.name})
	requireNoError(t, err)
	requireNoError(t, discardValue(r.server.AdminClient().AddCollaborator(writer, r.name, giteatest.Bot, sdk.AddCollaboratorOption{Permission: new(sdk.AccessModeWrite)})))
	requireNoError(t, discardValue(r.server.AdminClient().AddCollaborator(writer, r.name, string(forgetest.UntrustedUser), sdk.AddCollaboratorOption{Permission: new(sdk.AccessModeWrite)})))
	token, err := r.server.NewToken(giteatest.Bot, "write:repository", "write:issue", "read:user")
	requireNoError(t, err)
	_, proxy := r.newForgeForRelease(giteatest.Gitea29)
	f := r.newForgeWith(func(o *gitea.Options) { o.URL, o.Repo, o.Token = proxy.URL, writer+"/"+r.name, token })
	assertWriters(t, f, "make it an admin of", giteatest.Bot, writer)
}

func testMergeQueueOnGitea29(t *testing.T, r repoFixture, options forge.MergeOptions) {
	f, _ := r.newForgeForRelease(giteatest.Gitea29)
	assertQueued := func(expected bool) {
		t.Helper()
		if statuses, err := f.GetPullRequestStatuses(t.Context(), []int{1, 99}); err != nil || len(statuses) != 1 || statuses[1].Queued != expected {
			t.Errorf("got %+v, %v, expected only #1, with Queued %t", statuses, err, expected)
		}
	}
	assertQueued(false)
	if queued, err := f.MergePullRequest(t.Context(), 1, options); err != nil || !queued {
		t.Fatalf("Merge returned %t, %v, expected it to queue", queued, err)
	}
	assertQueued(true)
	for range 2 {
		requireNoError(t, f.DequeuePullRequest(t.Context(), 1))
		assertQueued(false)
	}

	// A queued commit must not be remembered as the merged head.
	head := r.pushFile("cart.go", "changed\n")
	if statuses, err := f.GetPullRequestStatuses(t.Context(), []int{1}); err != nil || statuses[1].HeadCommit != head {
		t.Errorf("got %+v, %v, expected the new head %s", statuses, err, head)
	}
}

func TestIssue_TrustsContentVersionZeroInPrivateRepository(t *testing.T) {
	r := newRepoFixture(t)
	r.server.MakePrivate(t, r.TestForge)
	f, proxy := r.newForgeForRelease(giteatest.Gitea127)
	key := r.AddIssue(forgetest.UntrustedUser, "Task", "", "ready")
	assertEdited := func(expected bool) {
		t.Helper()
		issue, err := f.GetIssue(t.Context(), key)
		if err != nil || slices.ContainsFunc(issue.History, func(c board.IssueEvent) bool { return c.Kind == board.EventEdited }) != expected {
			t.Errorf("got %+v, %v, expected an edit: %t", issue.History, err, expected)
		}
	}
	forgetest.WaitForNextSecond()
	r.AddComment(forgetest.Writer, key, "Go ahead")
	assertEdited(false)
	r.EditIssue(forgetest.UntrustedUser, key, "Edited")
	proxy.IncrementContentVersion()
	assertEdited(true)
}
