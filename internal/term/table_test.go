package term

import (
	"testing"

	"github.com/charmbracelet/x/ansi"
)

func TestRenderTable_TruncatesTitleOnlyIfDetailThenFits(t *testing.T) {
	columns := []Column{{Name: "Issue"}, {Name: "Title", Kind: Title}, {Name: "Why", Kind: Detail}}
	for windowWidth, expected := range map[int]string{
		56: "ISSUE  TITLE                WHY\n#1     価格を表示する in …  it waits for the blocker #12\n",
		40: "ISSUE  TITLE\n#1     価格を表示する in every currency\n    it waits for the blocker #12\n",
	} {
		rows := [][]string{{"#1", "価格を表示する in every currency", "it waits for the blocker #12"}}
		if actual := ansi.Strip(renderTable(columns, rows, windowWidth)); actual != expected {
			t.Errorf("width %d: got\n%sexpected\n%s", windowWidth, actual, expected)
		}
	}
}
