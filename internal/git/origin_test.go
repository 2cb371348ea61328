package git

import "testing"

func TestOrigin_SelectsOnePushTargetInTheFetchedRepository(t *testing.T) {
	const (
		fetchURL  = "https://git.example.com/acme/shop.git"
		sshURL    = "git@git.example.com:acme/shop"
		backupURL = "https://backup.example.com/acme/shop.git"
		url       = "remote.origin.url"
		pushURL   = "remote.origin.pushurl"
	)
	for name, tc := range map[string]struct {
		settings        []setting
		expectedPushURL string
		expectedIgnored int
	}{
		"one URL":                     {},
		"a second URL":                {[]setting{{url, backupURL}}, "", 1},
		"pushurl over SSH":            {[]setting{{pushURL, sshURL}}, sshURL, 0},
		"several pushurl values":      {[]setting{{pushURL, backupURL}, {pushURL, sshURL}}, sshURL, 1},
		"pushurl on another host":     {[]setting{{pushURL, backupURL}}, fetchURL, 1},
		"pushurl on another port":     {[]setting{{pushURL, "https://git.example.com:8443/acme/shop.git"}}, fetchURL, 1},
		"pushurl of a fork":           {[]setting{{pushURL, "git@git.example.com:me/shop.git"}}, fetchURL, 1},
		"pushurl through an alias":    {[]setting{{pushURL, "work:shop"}, {"url.git@git.example.com:acme/.insteadof", "work:"}}, "work:shop", 0},
		"pushurl that disables push":  {[]setting{{pushURL, "no_push"}}, "/checkout/no_push", 1},
		"pushInsteadOf to SSH":        {[]setting{{"url.git@git.example.com:.pushinsteadof", "https://git.example.com/"}}, sshURL + ".git", 0},
		"pushInsteadOf to a backup":   {[]setting{{"url.https://backup.example.com/.pushinsteadof", "https://git.example.com/"}}, fetchURL, 1},
		"insteadOf for fetch as well": {[]setting{{"url.https://backup.example.com/.insteadof", "https://git.example.com/"}}, "", 0},
	} {
		t.Run(name, func(t *testing.T) {
			checkout := Checkout{Root: "/checkout", settings: append([]setting{{url, backupURL}, {url, ""}, {url, fetchURL}}, tc.settings...)}
			if checkout.Origin = checkout.findOrigin(); checkout.Origin != fetchURL {
				t.Errorf("origin: expected %q, actual %q", fetchURL, checkout.Origin)
			}
			if actual := checkout.selectPushURL(); actual != tc.expectedPushURL {
				t.Errorf("push URL: expected %q, actual %q", tc.expectedPushURL, actual)
			}
			if actual := checkout.CountIgnoredRemotes(); actual != tc.expectedIgnored {
				t.Errorf("ignored remotes: expected %d, actual %d", tc.expectedIgnored, actual)
			}
		})
	}
}
