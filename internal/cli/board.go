package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/app"
	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/issue"
	"github.com/drover/drover/internal/snapshot"
	"github.com/drover/drover/internal/term"
	"github.com/drover/drover/internal/textutil"
)

func (a *commandContext) newBoardCommand() *cobra.Command {
	var asJSON, asMermaid bool
	cmd := &cobra.Command{
		Use:   "board",
		Short: "List the open issues in pickup order, and why each is not Ready",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			return a.withRepository(cmd.Context(), func(p *app.Repository) error {
				loader, err := p.NewLoader(cmd.Context())
				if err != nil {
					return err
				}
				view, err := loader.Load(cmd.Context(), snapshot.Query{AllowStacking: p.Services.Policy.Stack})
				if err != nil {
					return err
				}
				switch entries := view.Board.ListEntries(); {
				case asJSON:
					return a.terminal.PrintJSON(newBoardJSON(entries))
				case asMermaid:
					a.terminal.Write(renderMermaid(entries))
				case len(entries) == 0:
					a.terminal.Infof("There are no open issues.")
				default:
					a.terminal.PrintTable(buildBoardTable(entries))
					a.terminal.Infof("\n%s: %s", textutil.FormatCount(len(entries), "open issue"), formatStateCounts(entries, formatReadiness))
				}
				return nil
			})
		},
	}
	cmd.Flags().BoolVar(&asJSON, "json", false, "print JSON")
	cmd.Flags().BoolVar(&asMermaid, "mermaid", false, "print the dependency graph as a Mermaid flowchart")
	cmd.MarkFlagsMutuallyExclusive("json", "mermaid")
	return cmd
}

func formatReadiness(e board.Entry) string { return cmp.Or(string(e.Ineligibility.Reason), "ready") }

func buildBoardTable(entries []board.Entry) (columns []term.Column, rows [][]string) {
	for _, e := range entries {
		rows = append(rows, []string{fmt.Sprint("#", e.Key), textutil.TruncateLine(e.Title, 60), formatReadiness(e), e.Ineligibility.Detail})
	}
	return append(newIssueColumns(), term.Column{Name: "Why", Kind: term.Detail}), rows
}

type issueJSON struct {
	Key      issue.Key   `json:"number"`
	Title    string      `json:"title"`
	Ready    bool        `json:"ready"`
	Reason   string      `json:"reason"`
	Detail   string      `json:"detail"`
	Blockers []string    `json:"blockers"`
	Parent   *issue.Key  `json:"parent"`
	Children []issue.Key `json:"children"`
}

func newBoardJSON(entries []board.Entry) any {
	issues := make([]issueJSON, len(entries))
	for i, e := range entries {
		issues[i] = issueJSON{
			Key: e.Key, Title: e.Title, Ready: e.IsReady(), Reason: string(e.Ineligibility.Reason), Detail: e.Ineligibility.Detail,
			Blockers: []string{}, Children: append([]issue.Key{}, e.SubIssues...),
		}
		for _, ref := range e.Blockers {
			issues[i].Blockers = append(issues[i].Blockers, ref.String())
		}
		if e.Epic != "" {
			issues[i].Parent = &e.Epic
		}
	}
	return struct {
		Issues []issueJSON `json:"issues"`
	}{issues}
}

// mermaidEscaper replaces each character that could end a label or start markup with its entity code.
var mermaidEscaper = strings.NewReplacer("#", "#35;", `"`, "#34;", "<", "#60;", ">", "#62;", "&", "#38;", "`", "#96;", "%", "#37;", `\`, "#92;")

// renderMermaid draws an arrow from each open blocker, and a dotted line from each epic.
func renderMermaid(entries []board.Entry) string {
	var nodes, edges strings.Builder
	open := map[issue.Key]bool{}
	for _, e := range entries {
		open[e.Key] = true
	}
	for _, e := range entries {
		fmt.Fprintf(&nodes, "  i%s[\"%s<br>%s\"]", e.Key, mermaidEscaper.Replace(fmt.Sprintf("#%s %s", e.Key, textutil.TruncateLine(e.Title, 50))), formatReadiness(e))
		if e.IsReady() {
			nodes.WriteString(":::ready")
		}
		nodes.WriteString("\n")
		for _, ref := range e.Blockers {
			if ref.Repo == "" && open[ref.Key] {
				fmt.Fprintf(&edges, "  i%s --> i%s\n", ref.Key, e.Key)
			}
		}
		if open[e.Epic] {
			fmt.Fprintf(&edges, "  i%s -.- i%s\n", e.Epic, e.Key)
		}
	}
	return "flowchart LR\n" + nodes.String() + edges.String() + "  classDef ready stroke:#2da44e,stroke-width:3px\n"
}
