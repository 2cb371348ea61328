package term

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/drover/drover/internal/event"
)

const untrustedText = "a\x1b]0;title\a\x1b[2Jb\u009b\u202e\b"

// captureOutput calls write with a Terminal whose streams are files, and returns their content.
func captureOutput(t *testing.T, write func(*Terminal)) (stdout, stderr string) {
	t.Helper()
	var files [2]*os.File
	for i := range files {
		file, err := os.Create(filepath.Join(t.TempDir(), "stream"))
		if err != nil {
			t.Fatal(err)
		}
		t.Cleanup(func() { file.Close() })
		files[i] = file
	}
	write(&Terminal{out: files[0], err: files[1]})
	out, _ := os.ReadFile(files[0].Name()) // a read error shows as missing output
	err, _ := os.ReadFile(files[1].Name())
	return string(out), string(err)
}

func TestTerminal_SeparatesStreamsAndStripsControlSequences(t *testing.T) {
	stdout, stderr := captureOutput(t, func(terminal *Terminal) {
		terminal.Printf("%s", untrustedText)
		terminal.PrintWrapped("%s", untrustedText)
		terminal.PrintTable([]Column{{Name: "Title"}}, [][]string{{untrustedText}})
		terminal.Infof("%s", untrustedText)
		terminal.ShowEvent(event.Event{At: time.Date(2027, 1, 2, 3, 4, 5, 0, time.Local), Job: "7", Text: untrustedText})
	})

	if expected := "ab\nab\nTITLE\nab\n"; stdout != expected {
		t.Errorf("got stdout %q, expected %q", stdout, expected)
	}
	if expected := "ab\n03:04:05 #7 ab\n"; stderr != expected {
		t.Errorf("got stderr %q, expected %q", stderr, expected)
	}
}

func TestPrintJSON_EscapesControlCharactersAndPreservesValue(t *testing.T) {
	const value = untrustedText + "é\U000e0041"
	stdout, _ := captureOutput(t, func(terminal *Terminal) {
		if err := terminal.PrintJSON(value); err != nil {
			t.Error(err)
		}
	})

	var decoded string
	if err := json.Unmarshal([]byte(stdout), &decoded); err != nil || decoded != value || strings.ContainsAny(stdout, "\x1b\a\b\u009b\u202e\U000e0041") {
		t.Errorf("got %q (%v), expected an escaped encoding of %q", stdout, err, value)
	}
}

func TestPrintMarkdownTable_EscapesCellsAndAlignsNumbers(t *testing.T) {
	stdout, _ := captureOutput(t, func(terminal *Terminal) {
		terminal.PrintMarkdownTable([]Column{{Name: "Title"}, {Name: "Calls", Kind: Number}}, [][]string{{"<b>a|b</b> to\n@all", "3"}})
	})

	if expected := "| Title | Calls |\n| --- | --: |\n" + `| \<b\>a\|b\</b\> to \@all | 3 |` + "\n"; stdout != expected {
		t.Errorf("got %q, expected %q", stdout, expected)
	}
}
