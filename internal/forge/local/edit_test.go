package local_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"

	"github.com/drover/drover/internal/sanitize"
	"github.com/drover/drover/internal/secret"
)

func TestEditIssue_PreservesFrontMatterAndLineEndings(t *testing.T) {
	const frontMatter = "--- \n# mine\nTitle:   'Plan'  # why\n\nowner:  {a: 1}\n---\t"
	for _, convert := range []func(string) string{strings.Clone, toWindowsFormat} {
		for _, old := range []string{"", "\nOld"} {
			f, dir := newBoard(t, map[string]string{"issues/1.md": convert(frontMatter + old)})
			requireNoError(t, f.EditIssue(t.Context(), "1", sanitize.NewFilter(secret.NewFinder()).SanitizeEdit("", "One\r\nTwo\n")))
			actual, err := os.ReadFile(filepath.Join(dir, "issues/1.md"))
			requireNoError(t, err)
			assertEqual(t, string(actual), strings.TrimPrefix(convert(frontMatter+"\n\nOne\nTwo\n"), "\ufeff"))
		}
	}
}

func TestEdit_SavesUTF8WithoutByteOrderMark(t *testing.T) {
	const template = "---\r\ntitle: Café\r\nstate: %s\r\n---\r\n"
	before, after := fmt.Sprintf(template, "open"), fmt.Sprintf(template, "closed")
	expectedByContent := map[string]string{"\ufeff" + before: after}
	for _, byteOrder := range []unicode.Endianness{unicode.LittleEndian, unicode.BigEndian} {
		encoded, err := unicode.UTF16(byteOrder, unicode.UseBOM).NewEncoder().String(before)
		requireNoError(t, err)
		expectedByContent[encoded] = after
	}
	for content, expected := range expectedByContent {
		f, dir := newBoard(t, map[string]string{"issues/1.md": content})
		requireNoError(t, f.CloseIssue(t.Context(), "1"))
		actual, err := os.ReadFile(filepath.Join(dir, "issues/1.md"))
		requireNoError(t, err)
		assertEqual(t, string(actual), expected)
	}
}
