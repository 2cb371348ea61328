package cli

import (
	"fmt"
	"io"
	"time"

	"github.com/spf13/cobra"

	"github.com/drover/drover/internal/demo"
)

// demoWriteDelay is the fake agent's delay after each write with --pace, so that a user can follow its progress.
const demoWriteDelay = 700 * time.Millisecond

func newFakeAgentCommand() *cobra.Command {
	cmd := &cobra.Command{Use: demo.FakeAgentCommand, Hidden: true}
	paced := cmd.Flags().Bool("pace", false, "pause after each line of output")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		out := cmd.OutOrStdout()
		if *paced {
			out = delayedWriter{out}
			fmt.Fprintln(out, "the fake agent reads its prompt")
		}
		return demo.RunFakeAgent(cmd.InOrStdin(), out)
	}
	return cmd
}

// delayedWriter sleeps for demoWriteDelay after each write.
type delayedWriter struct{ io.Writer }

func (d delayedWriter) Write(p []byte) (int, error) {
	defer time.Sleep(demoWriteDelay)
	return d.Writer.Write(p)
}
