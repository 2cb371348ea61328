package doctor

import (
	"context"
	"os"

	"github.com/drover/drover/internal/detect"
)

// checkSignOff returns a warning if the project requires a sign-off that drover's commits lack, and otherwise "".
func (d *Doctor) checkSignOff(ctx context.Context) string {
	if d.Config.Commit.SignOff {
		return ""
	}
	evidence, isRequired := detect.RequiresSignOff(os.DirFS(d.Checkout.Root), d.Checkout.ListRecentMessages(ctx, detect.SignOffHistoryLength))
	if !isRequired {
		return ""
	}
	return "warning: " + evidence + ", and commit.sign_off is false: set commit.sign_off = true if you certify the Developer Certificate of Origin for drover's commits"
}
