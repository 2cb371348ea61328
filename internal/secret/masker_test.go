package secret

import (
	"encoding/base64"
	"errors"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

const maskedValue = "m4de/up+value"

func TestMaskChunk_MasksValueAtEverySplit(t *testing.T) {
	const text = "a " + maskedValue + " m4d"
	m := NewMasker(maskedValue, "a")
	for split := range len(text) {
		first, pending := m.MaskChunk([]byte(text[:split]))
		second, pending := m.MaskChunk(append(pending, text[split:]...))
		if actual := string(slices.Concat(first, second, pending)); actual != "a ************* m4d" {
			t.Errorf("split at %d: got %q", split, actual)
		}
	}
}

func TestMasker_FindsEncodedValues(t *testing.T) {
	texts := []string{url.QueryEscape(maskedValue)}
	for _, user := range []string{"a:", "ab:", "abc:"} {
		texts = append(texts, base64.StdEncoding.EncodeToString([]byte(user+maskedValue)), base64.StdEncoding.EncodeToString([]byte(user+maskedValue+"\n")))
	}
	for _, text := range texts {
		if !NewMasker(maskedValue).mask([]byte(text)) {
			t.Errorf("the value was not found in %q", text)
		}
	}
}

func TestMaskDirectory_MasksContentAndRemovesMatchingNames(t *testing.T) {
	const value = "m4deUpValue"
	directory, outside := t.TempDir(), filepath.Join(t.TempDir(), "file")
	join := func(name string) string { return filepath.Join(directory, name) }
	padding := strings.Repeat("x", fileChunkBytes-4)
	if err := errors.Join(
		os.WriteFile(outside, []byte(value), 0o600), os.Symlink(outside, join("outside")), os.Symlink("/"+value, join("link")),
		os.WriteFile(join("clean"), []byte("text"), 0o600), os.WriteFile(join("large"), []byte(padding+value+"!"), 0o400),
		os.MkdirAll(join("named-"+value+"/inner"), 0o700),
	); err != nil {
		t.Fatal(err)
	}
	changed, err := NewMasker(value).MaskDirectory(directory)
	if expected := []string{"large", "link", "named-***********"}; err != nil || !slices.Equal(changed, expected) {
		t.Errorf("got %q and %v, expected %q", changed, err, expected)
	}
	for path, expected := range map[string]string{join("large"): padding + "***********!", outside: value} {
		if content, _ := os.ReadFile(path); string(content) != expected {
			t.Errorf("%s has unexpected content", path)
		}
	}
	if entries, _ := os.ReadDir(directory); len(entries) != 3 {
		t.Errorf("got entries %v, expected clean, large and outside", entries)
	}
}
