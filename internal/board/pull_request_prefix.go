package board

import (
	"cmp"
	"strconv"
)

// PullRequestPrefix is the text that a forge writes before a pull request number. The zero value means "#".
type PullRequestPrefix string

// FormatRef formats a pull request number so that the forge renders it as a link.
func (m PullRequestPrefix) FormatRef(number int) string {
	return string(cmp.Or(m, "#")) + strconv.Itoa(number)
}
