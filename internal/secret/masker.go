package secret

import (
	"bytes"
	"cmp"
	"encoding/base64"
	"net/url"
	"slices"
	"strings"
)

// maskByte replaces each byte of a secret, so that offsets and binary formats stay valid.
const maskByte = '*'

// Masker overwrites known values wherever they occur: verbatim, percent-encoded or base64-encoded.
type Masker struct {
	patterns  [][]byte // longest first, since one may contain another
	maxLength int
}

// NewMasker returns a Masker for the values of at least minSecretLength bytes.
func NewMasker(values ...string) Masker {
	var forms []string
	for _, value := range values {
		if len(value) < minSecretLength {
			continue
		}
		forms = append(forms, value, url.QueryEscape(value), url.User(value).String())
		// Inside longer base64 text, as in a Basic header, the encoding depends on the offset modulo 3.
		for offset := range 3 {
			encoded := base64.RawStdEncoding.EncodeToString(append(make([]byte, offset), value...))
			forms = append(forms, encoded[(offset*8+5)/6:(offset+len(value))*8/6])
		}
	}
	slices.SortFunc(forms, func(a, b string) int { return cmp.Or(len(b)-len(a), strings.Compare(a, b)) })
	var m Masker
	for _, form := range slices.Compact(forms) {
		m.patterns, m.maxLength = append(m.patterns, []byte(form)), max(m.maxLength, len(form))
	}
	return m
}

// mask overwrites the values in data, and reports whether there were any.
func (m Masker) mask(data []byte) (found bool) {
	for _, pattern := range m.patterns {
		for rest := data; ; found = true {
			index := bytes.Index(rest, pattern)
			if index < 0 {
				break
			}
			copy(rest[index:], bytes.Repeat([]byte{maskByte}, len(pattern)))
			rest = rest[index+len(pattern):]
		}
	}
	return found
}

// MaskChunk masks one chunk of a stream. pending is the end of the chunk that may be
// the start of a value: put it before the next chunk, or write it when the stream ends.
func (m Masker) MaskChunk(chunk []byte) (ready, pending []byte) {
	chunk = bytes.Clone(chunk)
	m.mask(chunk)
	end := max(len(chunk)-m.maxLength, 0)
	for end < len(chunk) && !slices.ContainsFunc(m.patterns, func(pattern []byte) bool { return bytes.HasPrefix(pattern, chunk[end:]) }) {
		end++
	}
	return chunk[:end], chunk[end:]
}
