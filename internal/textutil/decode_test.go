package textutil

import "testing"

func TestDecode_HonorsByteOrderMark(t *testing.T) {
	for _, c := range []struct{ data, preserved, normalized string }{
		{"", "", ""},
		{"é\r\n", "é\r\n", "é\n"},
		{"\ufeffé\r", "é\r", "é\n"},
		{"\xff\xfe\xe9\x00\r\x00\n\x00", "é\r\n", "é\n"},
		{"\xfe\xff\x00\xe9", "é", "é"},
		{"\xff\xfea\x00b", "a\ufffd", "a\ufffd"},
		{"caf\xe9", "caf\xe9", "caf\ufffd"},
		{"\ufeffcaf\xe9", "caf\xe9", "caf\ufffd"},
	} {
		if actual := DecodeText([]byte(c.data)); actual != c.preserved {
			t.Errorf("DecodeText(%q): got %q, expected %q", c.data, actual, c.preserved)
		}
		if actual := Decode([]byte(c.data)); actual != c.normalized {
			t.Errorf("Decode(%q): got %q, expected %q", c.data, actual, c.normalized)
		}
	}
}
