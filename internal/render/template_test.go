package render

import (
	"strings"
	"testing"
)

func TestFillTemplate_InsertsSummaryAndEvidence(t *testing.T) {
	// "|" represents an empty line.
	for name, c := range map[string]struct{ template, expected string }{
		"none":            {"", "## Summary|SUM|## Evidence|EVI"},
		"no headings":     {"Thanks!\n- [ ] Docs\n", "## Summary|SUM|Thanks!\n- [ ] Docs|## Evidence|EVI"},
		"both headings":   {"# Description\nBe brief.\n### Testing\n", "# Description|SUM|Be brief.|### Testing|EVI"},
		"CRLF":            {"---\r\nname: Change\r\n---\r\n## SUMMARY\r\nCloses #\r\n", "## SUMMARY|SUM|## Evidence|EVI"},
		"hints and links": {"## Summary\n<!-- ## Tests -->\nFixes # (issue)\n", "## Summary|SUM|## Evidence|EVI"},
		"fenced heading":  {"```\n# tests\n```\n", "## Summary|SUM|```\n# tests\n```|## Evidence|EVI"},
		"a question first": {"## What type of PR is this?\n## What it does\n## Latest news\n",
			"## What type of PR is this?|## What it does|SUM|## Latest news|## Evidence|EVI"},
		"the likeliest":       {"## About you\n## Description\n", "## About you|## Description|SUM|## Evidence|EVI"},
		"bold lines":          {"**Description**\n\n__How was it tested?__\n", "**Description**|SUM|__How was it tested?__|EVI"},
		"adjacent bold lines": {"**What**:\n**Why**:\n**Tests:** list them\n", "**What**:|SUM|**Why**:|**Tests:**|EVI|list them"},
		"setext":              {"Summary\n=======\nTesting\n---\nBe brief.", "Summary\n=======|SUM|Testing\n---|EVI|Be brief."},
		"HTML":                {"<h2 id=a>Overview</h2>\n<h3>Test plan</h3>\n\n<b>Notes</b>", "<h2 id=a>Overview</h2>|SUM|<h3>Test plan</h3>|EVI|<b>Notes</b>"},
		"label lines":         {"Summary:\r\n\r\nTest Plan:\r\n\r\nReviewers:\r\n", "Summary:|SUM|Test Plan:|EVI|Reviewers:"},
		"questions":           {"What does this change do?\n\nHow did you test it?\n", "What does this change do?|SUM|How did you test it?|EVI"},
		"bold text":           {"**Describe** it well.\n\n- **Tests:**\n", "## Summary|SUM|**Describe** it well.|- **Tests:**|## Evidence|EVI"},
		"a changelog":         {"**- What I did**\n\n**- Description for the changelog**", "**- What I did**|SUM|**- Description for the changelog**|## Evidence|EVI"},
		"one that is both":    {"## What was tested\n", "## Summary|SUM|## What was tested|EVI"},
	} {
		if actual := strings.ReplaceAll(fillTemplate(c.template, "SUM", "EVI", ""), "\n\n", "|"); actual != c.expected {
			t.Errorf("%s: got %q, expected %q", name, actual, c.expected)
		}
	}
}

func TestFillTemplate_QuotesSummaryWithUnclosedFence(t *testing.T) {
	for summary, expected := range map[string]string{
		"":               "",
		"```\nopen":      "## Summary\n\n> ```\n> open\n\n",
		"```\nshut\n```": "## Summary\n\n```\nshut\n```\n\n",
	} {
		if actual := fillTemplate("", summary, "EVI", ""); actual != expected+"## Evidence\n\nEVI" {
			t.Errorf("%q: got %q, expected the prefix %q", summary, actual, expected)
		}
	}
}

const checklistTemplate = `**Description**

Say what changed.

**Migration**

None, or the steps.

**Testing**

**Is it breaking?**
- [ ] Yes
- [ ] No

**Checklist**

Tick what applies.

- [ ] I added tests for the
  new behavior
- [ ] Changelog entry (see the guide)
- [ ] No
`

func encloseInMarkers(body string) string {
	return JoinParagraphs(StartMarker().String(), "Closes #1", body, EndMarker().String())
}

func TestFillTemplate_DistributesDescription(t *testing.T) {
	const evidence = evidencePrefix + "EVI"
	untouched := fillTemplate(checklistTemplate, "SUM", evidence, "")
	for name, c := range map[string]struct {
		description, liveBody string
		changes               []string // pairs of a text in untouched and its replacement
	}{
		"headings in another style": {
			description: "## description\nSUM\n### Migration:\nRun it.\n\n## Testing\nBy hand.",
			changes:     []string{"\n\nSay what changed.", "", "None, or the steps.", "Run it.", evidence, "By hand.\n\n" + evidence},
		},
		"a generic heading": {description: "## Summary\n\nSUM"},
		"checkboxes without headings": {
			description: "SUM\n\n- [X] I added tests for the\n  new behavior\n* [x] changelog entry\n- [ ] Unknown box",
			changes:     []string{"SUM", "SUM\n\n- [ ] Unknown box", "[ ] I added", "[x] I added", "[ ] Changelog", "[x] Changelog"},
		},
		"equal checkboxes in two sections": {
			description: "SUM\n\n**Checklist**\n\nTick what applies.\n\n- [x] No: not needed",
			changes:     []string{"guide)\n- [ ] No", "guide)\n- [x] No: not needed"},
		},
		"a user's tick": {
			description: "SUM", liveBody: strings.Replace(untouched, "[ ] Yes", "[x] Yes", 1),
			changes: []string{"[ ] Yes", "[x] Yes"},
		},
		"a cleared tick": {description: "SUM\n\n- [ ] Yes", liveBody: strings.Replace(untouched, "[ ] Yes", "[x] Yes", 1)},
		"a user's edit of the summary": {
			description: "EDITED\n\nSay what changed.",
			liveBody:    strings.NewReplacer("SUM", "EDITED", "None, or the steps.", "Run it.", "EVI", "OUTDATED").Replace(untouched),
			changes:     []string{"SUM", "EDITED", "None, or the steps.", "Run it."},
		},
		"a new description": {description: "SUM", liveBody: strings.NewReplacer("SUM", "OLD", "None, or the steps.", "Run it.").Replace(untouched)},
	} {
		actual := fillTemplate(checklistTemplate, c.description, evidence, encloseInMarkers(c.liveBody))
		if expected := strings.NewReplacer(c.changes...).Replace(untouched); actual != expected {
			t.Errorf("%s: got\n%s\nexpected\n%s", name, actual, expected)
		}
	}
}

func TestExtractSummary_RoundTrips(t *testing.T) {
	for template, summary := range map[string]string{
		"": "First.\n\n**Note**\n\nAssumed:\n- a\n- b",
		"## Description\n\n**Before you submit**\n- [ ] Docs": "First.\n\n**Note:** second.",
		"# Title\n\n**What**\n\n**Why**\n":                    "First.\n\nAssumed:\n- a",
		"About\n-----\n\nTests\n-----\n":                      "- [x] #1 One\n- [ ] #2 Two",
		"<h2>Summary</h2>\n<h2>Notes</h2>":                    "```\n# code\n```",
		"Summary:\n\nTest Plan:\n":                            "First.\n\nSecond.",
		"## Problem\n\n## Solution\n":                         "First.",
	} {
		body := fillTemplate(template, summary, evidencePrefix+"EVI", "")
		if actual := ExtractSummary(encloseInMarkers(body)); actual != summary {
			t.Errorf("%q: got %q, expected %q", template, actual, summary)
		}
		if rewritten := fillTemplate(template, summary, evidencePrefix+"EVI", encloseInMarkers(body)); rewritten != body {
			t.Errorf("%q: got %q after a rewrite, expected %q", template, rewritten, body)
		}
	}
}

func TestRemoveChecklists_KeepsProseAndTasks(t *testing.T) {
	actual := removeChecklists("SUM\n\n- [x] #2 A task\n\n## Checklist\n- [x] Docs\n\n## Notes\nNone.")
	if expected := "SUM\n\n- [x] #2 A task\n\n## Notes\n\nNone."; actual != expected {
		t.Errorf("got %q, expected %q", actual, expected)
	}
}

func FuzzSplitSections(f *testing.F) {
	f.Add(checklistTemplate)
	f.Add("a\nb\n===\n  # c #\n<h2>d</h2>\n**e:** f\n[g]: h\ni\n-\n\nj:\n|k|\n|-|\n")
	f.Fuzz(func(t *testing.T, document string) {
		var joined strings.Builder
		for _, s := range splitSections(document) {
			joined.WriteString(s.heading + s.body)
		}
		removeSpaces := strings.NewReplacer(" ", "", "\t", "").Replace
		if actual := joined.String(); removeSpaces(actual) != removeSpaces(document) {
			t.Errorf("got %q, expected %q", actual, document)
		}
		if body := fillTemplate(document, document, evidencePrefix+"EVI", encloseInMarkers(document)); !strings.Contains(body, evidencePrefix+"EVI") {
			t.Errorf("got %q, expected the evidence", body)
		}
	})
}
