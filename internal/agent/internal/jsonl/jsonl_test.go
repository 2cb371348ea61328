package jsonl

import (
	"slices"
	"strings"
	"testing"
)

func TestDecoder_DoesNotBufferOversizedLine(t *testing.T) {
	var actual []string
	d := &Decoder[string]{Handle: func(e *string) { actual = append(actual, *e) }, HandleText: func(string) { actual = append(actual, "other") }}
	for chunk := range slices.Chunk([]byte(`"`+strings.Repeat("x", 3*maxEventBytes)+"\"\n\"next\"\n"), 32<<10) {
		if _, err := d.Write(chunk); err != nil {
			t.Fatal(err)
		}
	}
	if !slices.Equal(actual, []string{"other", "next"}) || cap(d.line) > 2*maxEventBytes {
		t.Errorf("got %.20q, and %d bytes are held", actual, cap(d.line))
	}
}
