package e2e

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"github.com/drover/drover/internal/agent/claude/claudetest"
	"github.com/drover/drover/internal/forge/forgetest"
	"github.com/drover/drover/internal/forge/gitea/giteatest"
	"github.com/drover/drover/internal/testenv"
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"path/filepath"
	"regexp"
	"strings"
	"sync"
	"testing"
)

// recordModelRequests puts a proxy in front of model, and returns a function that joins the bodies of all requests.
func recordModelRequests(t *testing.T, fx *fixture, model *claudetest.Server) (readBodies func() string) {
	target, err := url.Parse(model.URL)
	if err != nil {
		t.Fatal(err)
	}
	var mu sync.Mutex
	var bodies bytes.Buffer
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body) // the client may have disconnected
		mu.Lock()
		bodies.Write(body)
		mu.Unlock()
		req.Body = io.NopCloser(bytes.NewReader(body))
		httputil.NewSingleHostReverseProxy(target).ServeHTTP(w, req)
	}))
	t.Cleanup(proxy.Close)
	fx.env = append(fx.env, "ANTHROPIC_BASE_URL="+proxy.URL)
	return func() string {
		mu.Lock()
		defer mu.Unlock()
		return bodies.String()
	}
}

func TestAttachments_ScreenshotInPrivateIssueReachesModel(t *testing.T) {
	if !isolateClaudeTest(t) {
		return
	}
	server := giteatest.StartServer(t)
	token, screenshotPath := server.Token(giteatest.Bot), regexp.MustCompile(`(?m)^/.*/1-01-total\.png$`)
	fx, model := newClaudeFixture(t, server.NewRepository(t), func(c claudetest.Conversation) claudetest.Reply {
		path := screenshotPath.FindString(c.Prompt)
		openScreenshot := claudetest.ToolReply("Read", fmt.Sprintf(`{"file_path":%q}`, path))
		if !hasRole(c, "implementer") {
			return claudetest.NewSequence(openScreenshot, claudetest.StructuredOutputReply(`{"status":"done","findings":[]}`))(c)
		}
		return claudetest.NewSequence(openScreenshot,
			claudetest.BashReply("echo fixed >cart.txt; cat "+filepath.Dir(path)+"/*.log; "+testenv.BuildSearchCommand("token", token)),
			claudetest.StructuredOutputReply(`{"status":"done","summary":"It adds up."}`))(c)
	})
	readModelRequests := recordModelRequests(t, fx, model)
	server.MakePrivate(t, fx.TestForge)
	key := fx.AddIssue(forgetest.Writer, "Cart total is wrong", "")
	screenshot := fx.UploadFile(forgetest.Writer, key, "total.png", forgetest.ImageContent)
	fx.UploadFile(forgetest.Writer, key, "crash.log", "LOG: total overflows")
	oversized := fx.UploadFile(forgetest.Writer, key, "trace.txt", strings.Repeat("x", 10<<20+1))
	fx.EditIssue(forgetest.Writer, key, "![image]("+screenshot+")\n\n![other](https://images.example.invalid/other.png)")
	fx.AddLabel(key, readyLabel)

	skipNotes := []string{oversized + ": larger than the limit of 10 MiB", "https://images.example.invalid/other.png: not an upload"}
	fx.runDrover(0, "run", key).assertOutput(skipNotes...)

	requests, rolesWithImage := readModelRequests(), map[bool]bool{}
	for _, c := range model.Requests() {
		if len(c.Results) > 0 && c.Results[0].Tool == "Read" && !c.Results[0].IsError {
			rolesWithImage[hasRole(c, "implementer")] = true
		}
	}
	if len(rolesWithImage) != 2 {
		t.Errorf("got successful reads %v, expected one by the implementer and one by another role", rolesWithImage)
	}
	for _, expected := range append(skipNotes, `"type":"image"`, base64.StdEncoding.EncodeToString([]byte(forgetest.ImageContent)), "LOG: total overflows") {
		if !strings.Contains(requests, expected) {
			t.Errorf("no model request contains %q", expected)
		}
	}
	if strings.Contains(requests, token) || regexp.MustCompile(`token found in (?:\./|/\w)`).MatchString(requests) {
		t.Error("the agent found the forge's token, expected none in the sandbox")
	}
	fx.assertChangedFiles(fx.requireSinglePullRequest().Head, "cart.txt")
	fx.RunGit("fetch", "--quiet", "origin", "+refs/*:refs/everything/*")
	assertNotContains(t, "the pushed objects", fx.RunGit("rev-list", "--objects", "--all"), "total.png", "crash.log")
}
