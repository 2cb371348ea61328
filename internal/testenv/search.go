package testenv

import "fmt"

// BuildSearchCommand returns a shell command that prints "LABEL found in PATH" for each process
// environment, command line and writable file that contains text. The command does not contain text.
func BuildSearchCommand(label, text string) string {
	return fmt.Sprintf(`grep -rlas -D skip -e '[%s]%s' /proc/[0-9]*/environ /proc/[0-9]*/cmdline "$HOME" "$TMPDIR" . | sed 's/^/%s found in /'`,
		text[:1], text[1:], label)
}
