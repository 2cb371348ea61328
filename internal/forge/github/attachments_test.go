package github_test

import (
	"github.com/drover/drover/internal/forge"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/github"
	"github.com/drover/drover/internal/forge/github/githubtest"
	"testing"
)

func TestOpenAttachment_UsesSignedURLForFineGrainedToken(t *testing.T) {
	t.Parallel()
	server := githubtest.NewServer(t, githubtest.WithFineGrainedToken())
	key := server.AddIssue(forgetest.Writer, "Crash", "")
	linked, unlinked := server.UploadFile(forgetest.Writer, key, "", "linked"), server.UploadFile(forgetest.Writer, key, "", "unlinked")
	server.AddComment(forgetest.Writer, key, "![]("+linked+")")

	content, err := forgetest.ReadAttachment(t.Context(), server.NewClient(), key, linked)
	requireNoError(t, err)
	assertEqual(t, "content", content, "linked")
	_, err = forgetest.ReadAttachment(t.Context(), server.NewClient(), key, unlinked)
	assertError(t, err, forge.ErrNotFound, "HTTP 404")
}

func TestOpenAttachment_SendsNoTokenForPublicRepository(t *testing.T) {
	t.Parallel()
	server := githubtest.NewServer(t, githubtest.WithPublicRepository())
	key := server.AddIssue(forgetest.Writer, "Crash", "")

	_, err := forgetest.ReadAttachment(t.Context(), server.NewClient(), key, server.UploadFile(forgetest.Writer, key, "", "private"))

	assertError(t, err, forge.ErrNotFound, "HTTP 404")
}

func TestIsAttachment_AcceptsOnlyUploadURLs(t *testing.T) {
	const uuid = "0f1e2d3c-0000-4000-8000-000000000001"
	f := newForge(t, github.Options{Repo: "acme/shop"})
	for link, expected := range map[string]bool{
		"https://github.com/user-attachments/assets/" + uuid:             true,
		"https://github.com/user-attachments/files/12/crash%20log.txt":   true,
		"https://github.com/Acme/Shop/assets/5/" + uuid:                  true,
		"https://github.com/acme/shop/files/12/crash.log":                true,
		"https://user-images.githubusercontent.com/5/12-shot.png":        true,
		"https://github.com/acme/secret/files/12/crash.log":              false,
		"https://github.com/files/12/crash.log":                          false,
		"https://github.com/user-attachments/files/12/..":                false,
		"https://github.com.example.invalid/user-attachments/files/12/a": false,
		"https://github.com@example.invalid/user-attachments/files/12/a": false,
		"https://user-images.githubusercontent.com.example.invalid/a":    false,
		"https://raw.githubusercontent.com/acme/shop/main/shot.png":      false,
		"https://api.github.com/user":                                    false,
	} {
		assertEqual(t, link, f.IsAttachment("1", link), expected)
	}
}
