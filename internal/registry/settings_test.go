package registry

import (
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestSettingsFilters_KeepRegistriesAndRemoveCredentials(t *testing.T) {
	for name, c := range map[string]struct {
		filter   func(string, []string) string
		text     string
		expected []string
	}{
		"npm": {filterNpmrc, `registry = "https://me:secret@a.test/" ; secret
@acme:registry=https://b.test/?key=secret
//a.test/:_authToken=secret
//b.test/:_authToken=${TOKEN}
//c.test/:_authToken=${UNSET_secret}
//d.test/:_authToken=secret${TOKEN}
_auth=secret`, []string{"registry=https://a.test/\n@acme:registry=https://b.test/\n//b.test/:_authToken=${TOKEN}\n"}},
		"yarn": {
			filterYarnrc, "npmAuthToken: secret\nnpmAuthIdent: secret\nnpmScopes:\n  empty:\n  acme:\n    npmRegistryServer: https://secret@a.test\n    npmAuthToken: ${TOKEN}\n",
			[]string{"https://a.test", "${TOKEN}"},
		},
		"pip": {
			filterPipConfig, "[global]\nindex_url: https://me:secret@a.test/simple\nproxy = http://secret\nextra-index-url =\n  https://b.test\n  https://secret@c.test\n[install]\ntrusted-host = b.test\n",
			[]string{"[global]\nextra-index-url = https://b.test https://c.test\nindex-url = https://a.test/simple\n[install]\ntrusted-host = b.test\n"},
		},
		"uv":    {filterUVConfig, "publish-token = 'secret'\n[[index]]\nurl = 'https://me:secret@a.test'\ndefault = true\n", []string{"https://a.test", "default = true"}},
		"cargo": {filterCargoConfig, "[registry]\ntoken = 'secret'\n[registries.acme]\nindex = 'sparse+https://a.test/'\ntoken = 'secret'\n", []string{"[registries.acme]", "sparse+https://a.test/"}},
		"bundler": {
			filterBundlerConfig, "---\nBUNDLE_MIRROR__HTTPS://RUBYGEMS__ORG/: \"https://me:secret@a.test\"\nBUNDLE_A__TEST: \"me:secret\"\n",
			[]string{`BUNDLE_MIRROR__HTTPS://RUBYGEMS__ORG/: "https://a.test"`},
		},
		"gem": {filterGemrc, "---\n:sources:\n- https://me:secret@a.test/\n:rubygems_api_key: secret\n", []string{":sources:\n- https://a.test/\n"}},
		"nuget": {filterNuGetConfig, `<configuration><packageSources><clear/><add key="a" value="https://me:secret@a.test"/></packageSources><apikeys><add key="a" value="secret"/></apikeys>
			<packageSourceMapping><packageSource key="a"><package pattern="Acme.*"/></packageSource></packageSourceMapping>
			<packageSourceCredentials><a><add key="Username" value="me"/><add key="ClearTextPassword" value="%TOKEN%"/></a><b><add key="ClearTextPassword" value="secret"/></b></packageSourceCredentials>
			</configuration>`, []string{`<clear></clear><add key="a" value="https://a.test">`, `pattern="Acme.*"`, `<a><add key="Username" value="me">`, "%TOKEN%"}},
		"maven": {filterMavenSettings, `<settings><mirrors><mirror><id>m</id><url>https://me:secret@a.test</url><mirrorOf>*</mirrorOf></mirror></mirrors>
			<servers><server><id>m</id><password>${env.TOKEN}</password></server><server><id>n</id><password>secret</password></server></servers>
			<profiles><profile><id>p</id><properties><key>secret</key></properties></profile></profiles></settings>`, []string{"<url>https://a.test</url><mirrorOf>*<", "${env.TOKEN}"}},
	} {
		filtered := c.filter(c.text, []string{"TOKEN=secret"})
		for _, part := range c.expected {
			if !strings.Contains(filtered, part) {
				t.Errorf("%s: %q lacks %q", name, filtered, part)
			}
		}
		if strings.Contains(filtered, "secret") {
			t.Errorf("%s: %q contains a credential", name, filtered)
		}
		if filtered := c.filter(c.text, nil); strings.Contains(filtered, "TOKEN") {
			t.Errorf("%s: %q refers to an undefined variable", name, filtered)
		}
	}
}

func TestReplaceFile_DoesNotFollowSymlinks(t *testing.T) {
	home, outside := t.TempDir(), t.TempDir()
	for name, target := range map[string]string{".npmrc": filepath.Join(outside, "file"), ".m2": outside} {
		if err := os.Symlink(target, filepath.Join(home, name)); err != nil {
			t.Fatal(err)
		}
	}
	if err := replaceFile(home, ".npmrc", "text"); err != nil {
		t.Error(err)
	}
	if err := replaceFile(home, ".m2/settings.xml", "text"); err == nil {
		t.Error("a write through a symlinked directory succeeded")
	}
	if entries, _ := os.ReadDir(outside); len(entries) > 0 {
		t.Errorf("%s was written outside the home directory", entries[0].Name())
	}
}
