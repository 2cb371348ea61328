package job

import (
	"slices"

	"github.com/drover/drover/internal/board"
	"github.com/drover/drover/internal/lazyregexp"
)

// IssueType is the kind of work that an issue asks for.
type IssueType string

// IssueType values. The default is Feature.
const (
	Feature  IssueType = "feature"
	Bug      IssueType = "bug"
	Refactor IssueType = "refactor"
	QA       IssueType = "qa"
	Docs     IssueType = "docs"
	Infra    IssueType = "infra"
)

// Profile is the classification of an issue, derived from its labels and text.
type Profile struct {
	Type    IssueType     `json:"type,omitempty"`
	Risk    ResearchDepth `json:"risk,omitempty"` // the research depth that the risk label requires
	Areas   []string      `json:"areas,omitempty"`
	Signals []Signal      `json:"signals,omitempty"`

	IsOneLineEdit bool `json:"is_one_line_edit,omitempty"` // a typo or a similar correction
	HasCriteria   bool `json:"has_criteria,omitempty"`     // the issue has acceptance criteria
	IsNovel       bool `json:"is_novel,omitempty"`         // the issue introduces a design pattern that is new to the project
	Complex       bool `json:"complex,omitempty"`          // a label requires a spec regardless of the tier
	IsHybrid      bool `json:"is_hybrid,omitempty"`        // the label executor:hybrid requires a user to confirm the plan
	NoSpec        bool `json:"no_spec,omitempty"`          // the issue links a spec or has the skip-spec label
}

// maxOneLineIssueBytes is the maximum text length of an issue classified as a one-line edit.
const maxOneLineIssueBytes = 600

var (
	oneLineEditPattern = compileWordPattern(`typo|misspell\w*|spelling (?:mistake|error)|one[- ]line(?:r| (?:fix|change|edit))|(?:broken|dead) link|copyright year`)
	// toolRequestPattern distinguishes "Detect broken links" from "Broken link in the footer".
	toolRequestPattern = compileWordPattern(`^(?:add|implement|support|detect|suggest|allow|handle|warn)|checker|detect(?:ion|or)|toleran(?:t|ce)|suggestions?|automatic\w*`)
	novelDesignPattern = compileWordPattern(`new (?:pattern|architecture|subsystem|service|framework)|re-?architect\w*|from scratch|greenfield`)
	specLinkPattern    = lazyregexp.Regexp(`(?i)\b(?:spec|specification|design doc(?:ument)?|rfc|prd)\b[*_:\s]*(?:is |in |at )*[\[(<` + "`" + `]*(?:https?://|[\w./-]+\.(?:md|rst|adoc)\b)` +
		`|\[[^\]]*\b(?:spec|specification|design doc(?:ument)?|prd)\b[^\]]*\]\(|\b(?:specs?|rfcs?|prds?)/[\w./-]+\.md\b`)
)

// NewProfile classifies issue. text is the visible text of the title and body.
func NewProfile(issue board.Issue, text string) Profile {
	relevantText := irrelevantTextPattern().ReplaceAllString(text, " ")
	p := Profile{
		Type:          detectIssueType(issue),
		Areas:         issue.ScopedLabelValues("area"),
		IsOneLineEdit: oneLineEditPattern().MatchString(issue.Title) && !toolRequestPattern().MatchString(issue.Title) && len(text) <= maxOneLineIssueBytes,
		HasCriteria:   hasCriteria(relevantText),
		IsNovel:       novelDesignPattern().MatchString(relevantText),
		Complex:       issue.HasLabel("complex") || issue.HasLabel(board.PartLabel) || issue.HasLabel("epic"),
		IsHybrid:      slices.Contains(issue.ScopedLabelValues("executor"), "hybrid"),
		NoSpec:        issue.HasLabel("skip-spec") || specLinkPattern().MatchString(text) && !issue.HasLabel(board.PartLabel),
	}
	for _, risk := range issue.ScopedLabelValues("risk") {
		p.Risk = max(p.Risk, map[string]ResearchDepth{"low": Quick, "med": Standard, "medium": Standard, "high": Deep}[risk])
	}
	p.addSignals(detectTextSignals(relevantText)...)
	if issue.HasLabel("epic") {
		p.addSignals(EpicScope)
	}
	if slices.Contains(p.Areas, "security") {
		p.addSignals(Security)
	}
	return p
}

// typeNames lists the label names for each type, used with or without the "type:" prefix. The first matching entry
// takes precedence.
var typeNames = []struct {
	IssueType
	names []string
}{
	{Bug, []string{"bug"}},
	{Feature, []string{"feature", "enhancement"}},
	{Refactor, []string{"refactor", "refactoring"}},
	{QA, []string{"qa", "test", "tests"}},
	{Docs, []string{"docs", "documentation"}},
	{Infra, []string{"infra", "infrastructure"}},
}

func detectIssueType(issue board.Issue) IssueType {
	hasTypeLabel := func(name string) bool { return slices.Contains(issue.ScopedLabelValues("type"), name) }
	for _, hasLabel := range []func(string) bool{hasTypeLabel, issue.HasLabel} {
		for _, t := range typeNames {
			if slices.ContainsFunc(t.names, hasLabel) {
				return t.IssueType
			}
		}
	}
	return Feature
}
