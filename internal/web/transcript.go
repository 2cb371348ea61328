package web

import (
	"fmt"
	"os"
	"slices"
	"strconv"

	"github.com/drover/drover/internal/store"
	"github.com/drover/drover/internal/textutil"
)

// transcriptPageKiB is the part of a log that one transcript page shows.
const transcriptPageKiB = 128

// maxPromptBytes is the maximum size of a prompt on a transcript page.
const maxPromptBytes = 512 << 10

type transcriptData struct {
	callRow
	Prompt string // only on the first page
	Blocks []logBlock
	Paging paging // in KiB
}

func buildTranscriptPage(v *view) (any, error) {
	calls := v.listJobCalls(v.parseKeyParam("issue"))
	index := slices.IndexFunc(calls, func(c store.Call) bool { return c.ID == int64(v.parseIntParam("call")) })
	if index < 0 {
		return nil, notFoundError(fmt.Sprintf("#%.20s has no call %.20s on this machine.", v.query.Get("issue"), v.query.Get("call")))
	}
	d := transcriptData{callRow: v.buildCallRow(calls[index])}
	var err error
	d.Blocks, err = v.loadLogBlocks(d.callRow, func(size int64) blockRange {
		d.Paging = newPaging(int((size+1023)>>10), transcriptPageKiB, v.parseIntParam("page"), func(number int) string { return v.buildLinkWithParam("page", strconv.Itoa(number)) })
		return blockRange{first: (d.Paging.First - 1) << 10 / logBlockBytes, count: transcriptPageKiB << 10 / logBlockBytes}
	})
	// Checks have no prompt.
	if text, readErr := os.ReadFile(store.ToPromptPath(v.Store.LogPath(d.Call))); readErr == nil && d.Paging.Previous == "" {
		d.Prompt = textutil.TruncateMiddle(v.redactText(string(text)), maxPromptBytes)
	}
	return d, err
}
