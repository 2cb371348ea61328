package sandbox

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestFormatSeatbeltProfile_DeniesByDefaultAndEscapesPaths(t *testing.T) {
	profile := policy{Grants: []grant{
		{"/dev/null", accessDevice}, {"/private/var/run/mDNSResponder", accessConnect}, {"/usr", accessRead}, {`/w/a") (allow default) \`, accessWrite},
	}}.formatSeatbeltProfile(true)
	if !strings.HasPrefix(profile, "(version 1)\n(deny default)\n") {
		t.Errorf("the profile does not start by denying everything:\n%s", profile)
	}
	expected := seatbeltLoopback + `(allow file-read* file-write-data file-ioctl (subpath "/dev/null"))
(allow file-read* file-map-executable network-outbound (subpath "/private/var/run/mDNSResponder"))
(allow file-read* file-map-executable (subpath "/usr"))
(allow file-read* file-map-executable file-write* network-bind network-inbound network-outbound (subpath "/w/a\") (allow default) \\"))
(allow file-read-data (literal "/w"))
`
	if diff := cmp.Diff(expected, strings.TrimPrefix(profile, seatbeltBase)); diff != "" {
		t.Error(diff)
	}
}
