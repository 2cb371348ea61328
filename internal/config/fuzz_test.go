package config

import (
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
)

func FuzzLoad_IgnoresEncodingAndLineEndings(f *testing.F) {
	f.Add("pickup = {limit = 2, settle = '1m'}\n[Agent]\nkind = \"Command\"\ncommand = ['a']\nroles.fixer.model = 'm'\n[workspace]\nchecks = [\"\"\"\na\nb\"\"\"] # é\n[areas]\nui = ['a']")
	f.Add("[[pickup]]\nlimit = [[{a = “b”\n")
	file := filepath.Join(f.TempDir(), "config.toml")
	load := func(t *testing.T, saved string) (Config, error) {
		if err := os.WriteFile(file, []byte(saved), 0o600); err != nil {
			t.Fatal(err)
		}
		c := Default()
		text, err := readFile(file)
		if err == nil {
			err = c.applyFile(file, text, keyLocations{})
		}
		return c, err
	}
	f.Fuzz(func(t *testing.T, text string) {
		expected, expectedErr := load(t, text)
		if expectedErr != nil && !strings.HasPrefix(expectedErr.Error(), file) {
			t.Errorf("the error does not name the file: %v", expectedErr)
		}
		if !utf8.ValidString(text) || strings.ContainsAny(text, "\r\ufeff") || strings.Contains(text, "nan") || len(text) > maxFileBytes/8 {
			return
		}
		utf16Text, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(text)
		for _, saved := range []string{"\ufeff" + strings.ReplaceAll(text, "\n", "\r\n"), strings.ReplaceAll(text, "\n", "\r"), utf16Text} {
			if actual, err := load(t, saved); (err == nil) != (expectedErr == nil) || err == nil && !reflect.DeepEqual(actual, expected) {
				t.Errorf("%q: got %+v, %v, expected %+v, %v", saved, actual, err, expected, expectedErr)
			}
		}
		if expectedErr == nil {
			_ = expected.findFirstError() // validation must not panic on any decoded config
		}
	})
}
