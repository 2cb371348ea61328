package web

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/drover/drover/internal/textutil"
)

const (
	// A diff decodes at most maxDecodedFileCount files, each of at most maxDecodedBytes.
	maxDecodedFileCount, maxDecodedBytes = 50, 1 << 20
	// maxNonTextPercent is the largest share of control characters and invalid bytes in content that counts as text.
	maxNonTextPercent = 10
)

// decodedPatch is the patch between the decoded versions of a file that git treats as binary.
type decodedPatch struct{ fragments []string }

// decodeBinaryFiles sets the DecodedPatch and line counts of each binary file in files, or adds its name to d.UndecodableNames.
func (s *server) decodeBinaryFiles(q diffQuery, d *diff, files []diffFile) error {
	binaryCount := 0
	for i := range files {
		file := &files[i]
		if !file.Stat.IsBinary {
			continue
		}
		if binaryCount++; binaryCount <= maxDecodedFileCount {
			if err := s.decodeFile(q, file); err != nil {
				return err
			}
		}
		if file.DecodedPatch == nil {
			d.UndecodableNames = append(d.UndecodableNames, s.formatPath(file.Stat.Path))
		}
		d.Added, d.Removed = d.Added+file.Stat.Added, d.Removed+file.Stat.Removed
	}
	return nil
}

// decodeFile leaves file unchanged unless both of its versions are text.
func (s *server) decodeFile(q diffQuery, file *diffFile) error {
	oldText, isText, err := s.readText(q.from, cmp.Or(file.Stat.OldPath, file.Stat.Path))
	if err != nil || !isText {
		return err
	}
	newText, isText, err := s.readText(q.to, file.Stat.Path)
	if err != nil || !isText {
		return err
	}
	patch, parser := &decodedPatch{}, patchWindow{}
	file.DecodedPatch = patch
	return s.Mirror.ScanTextPatch(s.ctx, oldText, newText, func(fragment string) {
		patch.fragments = append(patch.fragments, fragment)
		isContinuation := parser.isInLine()
		if parser.addFragment(fragment); isContinuation {
			return
		}
		switch parser.last.Kind {
		case "add":
			file.Stat.Added++
		case "del":
			file.Stat.Removed++
		}
	})
}

// readText returns the decoded content of path in tree. A path that is not a file there is an empty text.
func (s *server) readText(tree, path string) (text string, isText bool, err error) {
	entries, err := s.Mirror.ListFiles(s.ctx, tree, path)
	if err != nil || len(entries) == 0 || entries[0].Path != path || entries[0].IsSubmodule() {
		return "", true, err
	}
	content, isComplete, err := s.Mirror.ReadBlob(s.ctx, entries[0].ID, maxDecodedBytes)
	if err != nil || !isComplete {
		return "", false, err
	}
	// The raw bytes come first: a false byte order mark would turn ASCII into other characters.
	if isMostlyText(content) {
		return content, true, nil
	}
	text = textutil.Decode([]byte(content))
	return text, isMostlyText(text), nil
}

func isMostlyText(content string) bool {
	nonTextCount := 0
	for _, r := range content {
		if r == utf8.RuneError || unicode.IsControl(r) && !strings.ContainsRune("\t\r\n", r) {
			nonTextCount++
		}
	}
	return nonTextCount*100 <= utf8.RuneCountInString(content)*maxNonTextPercent
}
