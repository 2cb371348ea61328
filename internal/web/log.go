package web

import (
	"bytes"
	"errors"
	"io"
	"io/fs"
	"os"
	"strings"
	"unicode/utf8"

	"github.com/drover/drover/internal/secret"
	"github.com/drover/drover/internal/textutil"
)

const (
	// A job page shows the last logBlockCount blocks of about logBlockBytes each. The logContextBlockCount
	// around them are also searched, so that the ends of the range cannot split a secret.
	logBlockBytes, logBlockCount, logContextBlockCount = 2 << 10, 9, 4
)

// callLog is the tail of a call's output.
type callLog struct {
	callRow
	Blocks []logBlock
	Cut    bool
}

// logBlock is a part of a log. Its start depends only on Index and on earlier bytes, so it is the
// same in every response, and the page can keep the blocks that a reader has scrolled up to.
type logBlock struct {
	Index int
	Text  string
}

type logCacheKey struct {
	callID, size int64
	isRunning    bool
	blocks       blockRange
}

// blockRange selects count blocks of a log, starting at the index first.
type blockRange struct{ first, count int }

// selectLastBlocks returns the blocks that a job page shows of a log of size bytes.
func selectLastBlocks(size int64) blockRange {
	return blockRange{max(int((size-1)/logBlockBytes)+1-logBlockCount, 0), logBlockCount}
}

func (v *view) readLog(c callRow) (*callLog, error) {
	blocks, err := v.loadLogBlocks(c, selectLastBlocks)
	return &callLog{c, blocks, len(blocks) > 0 && blocks[0].Index > 0}, err
}

// loadLogBlocks returns the redacted blocks of the log of c that selectBlocks selects from its size.
func (v *view) loadLogBlocks(c callRow, selectBlocks func(size int64) blockRange) ([]logBlock, error) {
	file, err := os.Open(v.Store.LogPath(c.Call))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return nil, err
	}
	key := logCacheKey{c.Call.ID, info.Size(), c.Running, selectBlocks(info.Size())}
	blocks, found := v.logs.Get(key)
	if !found {
		if blocks, err = v.readLogBlocks(file, info.Size(), key.blocks, c.Running); err != nil {
			return nil, err
		}
		v.logs.Add(key, blocks)
	}
	return blocks, nil
}

func (s *server) readLogBlocks(file io.ReaderAt, size int64, shown blockRange, isRunning bool) ([]logBlock, error) {
	firstRead := max(shown.first-logContextBlockCount, 0)
	size = min(size, int64(shown.first+shown.count+logContextBlockCount)*logBlockBytes)
	offset := int64(firstRead) * logBlockBytes
	data, err := io.ReadAll(io.NewSectionReader(file, offset, size-offset))
	if err != nil {
		return nil, err
	}
	var texts []string
	for start, limit := 0, logBlockBytes; start < len(data); limit += logBlockBytes {
		end := findBlockEnd(data, limit)
		texts, start = append(texts, textutil.Decode(data[start:end])), end
	}
	texts = s.Secrets.RedactParts(texts)
	if isRunning {
		texts = secret.RemovePartialSecret(texts)
	}
	if strings.TrimSpace(strings.Join(texts, "")) == "" {
		return nil, nil
	}
	texts[len(texts)-1] = strings.TrimRight(texts[len(texts)-1], "\n")
	var blocks []logBlock
	for i, text := range texts {
		if index := firstRead + i; index >= shown.first && index < shown.first+shown.count {
			blocks = append(blocks, logBlock{index, text})
		}
	}
	return blocks, nil
}

// findBlockEnd returns the offset after the last line feed in the logBlockBytes before limit, or else the last rune boundary.
func findBlockEnd(data []byte, limit int) int {
	if limit >= len(data) {
		return len(data)
	}
	start := limit - logBlockBytes
	if index := bytes.LastIndexByte(data[start:limit], '\n'); index >= 0 {
		return start + index + 1
	}
	end := limit
	for end > limit-utf8.UTFMax && !utf8.RuneStart(data[end]) {
		end--
	}
	return end
}
