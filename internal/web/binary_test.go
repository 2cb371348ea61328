package web

import (
	"strings"
	"testing"

	"github.com/drover/drover/internal/guard"
	"github.com/drover/drover/internal/testenv"
)

// encodeUTF16 returns ascii as little-endian UTF-16 with a byte order mark.
func encodeUTF16(ascii string) string {
	return "\xff\xfe" + strings.Join(strings.Split(ascii, ""), "\x00") + "\x00"
}

func TestDiff_DecodesGuardedBinaryFilesOrWarnsBeforeApprove(t *testing.T) {
	testenv.SkipIfShort(t)
	f := newFixture(t)
	r := newGuardedRecord("1")
	r.BaseCommit = f.commitFiles(map[string]string{"2.sql": encodeUTF16("SELECT 1;\nSELECT 2;\n")})
	files := map[string]string{
		"1.sql": "-- \x00\nDROP TABLE users;\n-- " + fakeToken + "\n",
		"2.sql": encodeUTF16("SELECT 1;\nDROP TABLE orders;\n"),
		"3.sql": "\xff\xfe\x00\nDROP TABLE invoices; -- after a false byte order mark\n",
		"4.db":  "\x00\x01\x02\x80",
		"5.sql": "\x00" + strings.Repeat("\n", maxDecodedBytes),
	}
	for path := range files {
		r.Guards.Violations = append(r.Guards.Violations, guard.Violation{Kind: guard.Deletion, Path: path})
	}
	r.Head = f.commitFiles(files)
	f.saveJob(r)

	for _, path := range []string{"inbox", "job?issue=1"} {
		assertTextInOrder(t, f.getPage(path), "2 guarded files cannot be shown", "4.db", "5.sql", "drover checkout 1", "Approve", "+6 −1",
			"1.sql binary, shown as text +3 −0", "+-- <U+0000> +DROP TABLE users; +-- [redacted]",
			"2.sql binary, shown as text +1 −1", "-SELECT 2; +DROP TABLE orders;", "+DROP TABLE invoices;", "4.db binary deletion")
	}
	assertTextInOrder(t, f.getPage("diff?issue=1&file=1"), "+DROP TABLE orders;")
}
