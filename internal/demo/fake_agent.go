package demo

import (
	_ "embed"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"golang.org/x/tools/txtar"
)

//go:embed replay.txtar
var replayArchive []byte

// RunFakeAgent implements an agent of kind command that replays prepared edits.
func RunFakeAgent(promptInput io.Reader, out io.Writer) error {
	text, err := io.ReadAll(promptInput)
	if err != nil {
		return err
	}
	step := os.Getenv("DROVER_ISSUE") + "/" + os.Getenv("DROVER_ROLE")
	// Identify a part by its part number, because its issue number is assigned only at creation.
	if part := regexp.MustCompile(`(?m)^Part (\d) of #\d+ `).FindSubmatch(text); part != nil {
		step = fmt.Sprintf("part-%s/%s", part[1], os.Getenv("DROVER_ROLE"))
	}
	for _, heading := range []string{"# Findings of the earlier review", "# Answers from the maintainers"} {
		if strings.Contains(string(text), "\n"+heading+"\n") {
			step = strings.TrimSuffix(step, "-again") + "-again"
		}
	}
	result := []byte(`{"status": "done", "findings": []}`)
	for _, file := range txtar.Parse(replayArchive).Files {
		switch name, ok := strings.CutPrefix(file.Name, step+"/"); {
		case !ok:
		case name == "RESULT":
			result = file.Data
		default:
			fmt.Fprintln(out, "the fake agent writes", name)
			if err := writeFile(name, file.Data, 0o644); err != nil {
				return err
			}
		}
	}
	return os.WriteFile(os.Getenv("DROVER_RESULT"), result, 0o644)
}
