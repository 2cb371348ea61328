package web

import (
	"strings"
	"testing"

	"github.com/drover/drover/internal/secret"
)

func TestLog_ShowsAnUnterminatedLineButNoPartialSecret(t *testing.T) {
	s := &server{Options: Options{Secrets: secret.NewFinder()}}
	for text, expected := range map[string]string{
		"Downloading":                    "Downloading",
		"done\n10%\r45% of step-12":      "done\n10%\n45% of step-12",
		"GET http://localhost:8080":      "GET http://localhost:8080",
		"token " + fakeToken[:30]:        "token ghp_…",
		"token " + fakeToken + " sent":   "token [redacted] sent",
		"postgres://app:hunter":          "postgres://app:…",
		"-----BEGIN PRIVATE KEY-----\nM": "-----BEGIN PRIVATE KEY-----\n…",
	} {
		blocks, err := s.readLogBlocks(strings.NewReader(text), int64(len(text)), selectLastBlocks(int64(len(text))), true)
		if err != nil || len(blocks) != 1 || blocks[0].Text != expected {
			t.Errorf("%q: got %+v and %v, expected %q", text, blocks, err, expected)
		}
	}
}

func TestLog_BlocksDoNotChangeAsTheLogGrows(t *testing.T) {
	s := &server{Options: Options{Secrets: secret.NewFinder()}}
	text := buildLines("row %d", 3000) + strings.Repeat("€", 3000) + buildLines(" row %d", 3000)
	completeBlocks := map[int]string{}
	for size := 1000; size < len(text); size += 5000 {
		blocks, err := s.readLogBlocks(strings.NewReader(text), int64(size), selectLastBlocks(int64(size)), false)
		requireNoError(t, err)
		for _, block := range blocks[:len(blocks)-1] {
			if earlier, found := completeBlocks[block.Index]; found && earlier != block.Text {
				t.Fatalf("block %d changed at size %d", block.Index, size)
			}
			completeBlocks[block.Index] = block.Text
		}
	}
	var joined string
	for index := range len(completeBlocks) {
		joined += completeBlocks[index]
	}
	if len(completeBlocks) < 2*logBlockCount || !strings.HasPrefix(text, joined) {
		t.Errorf("the %d blocks are not a prefix of the log", len(completeBlocks))
	}
}
