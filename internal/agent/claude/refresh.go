package claude

import (
	"cmp"
	"context"
	"errors"
	"net/http"
	"path/filepath"
	"slices"
	"strings"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/agent/internal/jsonl"
	"github.com/drover/drover/internal/agent/internal/tokenrefresh"
	"github.com/drover/drover/internal/agent/internal/userconfig"
)

// runRefresh makes Claude Code send a minimal request, because it has no refresh-only command. The program gets no
// tools, settings or repository.
func (a *Agent) runRefresh(ctx context.Context) error {
	program, err := npmProduct.Locate(a.argv)
	if err != nil {
		return err
	}
	v, err := a.loadVariables(a.readManagedSettings())
	if err != nil {
		return err
	}
	// Claude Code refreshes a rejected token on the retry.
	env := append(v.Entries(), "CLAUDE_CODE_MAX_RETRIES=1", "DISABLE_AUTOUPDATER=1", "CLAUDE_CODE_DISABLE_AUTO_MEMORY=1")
	for _, name := range configDirVariables {
		// The keychain service name depends on the literal path, so an absolute path is not normalized.
		switch dir := a.getenv(name); {
		case filepath.IsAbs(dir):
			env = append(env, name+"="+dir)
		case dir != "":
			env = append(env, name+"="+userconfig.ResolveDir(dir, "", ""))
		}
	}
	argv := slices.Concat(program.Argv, baseFlags, []string{"--setting-sources=", `--settings={"disableAllHooks":true}`, "--tools=", "--model=haiku", "--system-prompt=Answer in one word."})
	cmd := tokenrefresh.NewCommand(ctx, a.subscription.dir, argv, env, a.getenv)
	out := &stream{host: discardHost{}}
	cmd.Stdin = strings.NewReader("Say OK.")
	cmd.Stdout = &jsonl.Decoder[event]{Handle: func(e *event) { out.handleEvent(e) }, HandleText: func(string) {}}
	reply, err := out.buildReply(cmd.Run())
	switch {
	case reply.Outage == nil:
		return err
	// A 403 for this model does not mean that the call's model is forbidden.
	case reply.Outage.Kind == agent.Auth && out.result.APIErrorStatus != http.StatusForbidden:
		return tokenrefresh.ErrLoginRevoked
	}
	return errors.New(cmp.Or(reply.Outage.Detail, string(reply.Outage.Kind)))
}

// discardHost is a Host that discards the log lines and usage of a refresh run.
type discardHost struct{ agent.Host }

func (discardHost) LogLine(string)          {}
func (discardHost) LogDetail(string)        {}
func (discardHost) ReportUsage(agent.Usage) {}
