package web

import (
	"html/template"
	"testing"

	"github.com/jba/templatecheck"
)

// The check is static, so it covers the branches that no test renders.
func TestTemplates_TypeCheckAgainstPageData(t *testing.T) {
	templates := template.Must(template.New("").Funcs(new(server).buildFuncMap()).ParseFS(embeddedFiles, "templates/*.html"))
	for name, data := range map[string]any{
		"frame": layoutData{}, "now": nowData{}, "board": boardData{}, "inbox": inboxData{}, "timeline": timelineData{},
		"spend": spendData{}, "stacks": stacksData{}, "job": jobData{}, "whole-diff": diffData{},
	} {
		if err := templatecheck.CheckHTML(templates.Lookup(name), data); err != nil {
			t.Errorf("%s: got the error %v, expected none", name, err)
		}
	}
}
