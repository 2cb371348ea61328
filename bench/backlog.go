package main

import (
	"fmt"
	"path/filepath"
	"strings"

	"github.com/drover/drover/internal/forge/forgetest"
)

// addBacklog creates count issues of 1 KB. They form a dependency chain that starts at an unready issue, so none is
// eligible for pickup.
func (w *fixture) addBacklog(count int) {
	text := strings.Repeat("The **cart** should keep its `items` when a customer comes back, as [the guide](docs/cart.md) says.\n\n- [ ] It is tested\n\n", 8)
	first := w.testForge.AddIssue(forgetest.Writer, "Decide", text).Number()
	for n := first + 1; n < first+count; n++ {
		title, body := fmt.Sprint("Task ", n), fmt.Sprintf("%sBlocked by #%d\n", text, n-1)
		if _, hosted := w.testForge.(*proxiedGitHub); hosted {
			w.testForge.AddIssue(forgetest.Writer, title, body, readyLabel)
			continue
		}
		// Write the file directly, because the local forge's AddIssue lists the whole directory on each call.
		w.writeFile(filepath.Join(w.testForge.CheckoutDir(), ".drover", "issues", fmt.Sprint(n, ".md")), fmt.Sprintf("---\ntitle: %s\nlabels: [%s]\n---\n%s", title, readyLabel, body))
	}
}
