package registry

import (
	"fmt"
	"slices"
	"testing"
)

func formatDestinations(urls []string) (destinations []string) {
	for _, rule := range parseURLRules(urls, true) {
		destinations = append(destinations, fmt.Sprint(rule.Host, ":", rule.Port))
	}
	slices.Sort(destinations)
	return destinations
}

func TestRepositoryFiles_YieldRegistryURLs(t *testing.T) {
	for _, c := range []struct {
		path, content string
		expected      []string
	}{
		{"web/.npmrc", "\ufeffregistry = https://a.test/\r\n@acme:registry=http://me:pw@b.test:8080\r\n; registry=https://no.test\r\ninit-author-url=https://no.test\r\n", []string{"a.test:443", "b.test:8080"}},
		{".npmrc", "registry=https://*.test/\n@a:registry=https://${HOST}/\n", nil},
		{".yarnrc", `"@acme:registry" "https://a.test/"`, []string{"a.test:443"}},
		{".yarnrc.yml", "npmScopes:\n  acme:\n    npmRegistryServer: \"https://a.test\"\n", []string{"a.test:443"}},
		{"package-lock.json", `{"resolved": "https://a.test/x/-/x-1.tgz", "funding": "https://no.test/x", "resolved": "git+https://no.test/x.git#1"}`, []string{"a.test:443"}},
		{"requirements/dev.txt", "-i https://a.test/simple\n--extra-index-url=http://b.test\n# -i https://no.test\nx @ git+https://no.test/x\n", []string{"a.test:443", "b.test:80"}},
		{"pyproject.toml", "[project.urls]\nhome = 'https://no.test'\n[[tool.uv.index]]\nurl = 'https://a.test'\n[[tool.poetry.source]]\nurl = 'https://b.test'\n", []string{"a.test:443", "b.test:443"}},
		{"uv.toml", "index-url = 'https://a.test'\n", []string{"a.test:443"}},
		{"Pipfile", "[[source]]\nurl = 'https://a.test'\n", []string{"a.test:443"}},
		{"uv.lock", "source = { registry = \"https://a.test\" }\nsource = { git = \"https://no.test\" }\nwheels = [\n    { url = \"https://b.test/x.whl\" },\n]\n", []string{"a.test:443", "b.test:443"}},
		{"crate/.cargo/config.toml", "[registries.acme]\nindex = 'sparse+https://a.test/'\n[env]\nURL = 'https://no.test'\n", []string{"a.test:443"}},
		{"config.toml", "[registries.acme]\nindex = 'sparse+https://no.test/'\n", nil},
		{"pom.xml", `<?xml version="1.0" encoding="ISO-8859-1"?><project xmlns="http://no.test"><url>https://no.test</url>
			<repositories><repository><url> https://a.test </url></repository></repositories>
			<distributionManagement><repository><url>https://no.test</url></repository></distributionManagement>
			<profiles><profile><pluginRepositories><pluginRepository><url>https://b.test</url></pluginRepository></pluginRepositories></profile></profiles></project>`, []string{"a.test:443", "b.test:443"}},
		{".mvn/settings.xml", `<settings><mirrors><mirror><url>http://0.0.0.0/</url></mirror><!-- <mirror><url>http://no.test</url></mirror> --></mirrors></settings>`, nil},
		{"app/build.gradle.kts", "repositories {\n maven(\"https://a.test\")\n maven {\n url = uri(\"https://b.test\")\n }\n}\npom { url = \"https://no.test\" }\n", []string{"a.test:443", "b.test:443"}},
		{"src/NuGet.Config", `<configuration><packageSources><clear/><add key="a" value="https://a.test/v3/index.json"/><!-- <add key="b" value="https://no.test"/> --></packageSources>
			<config><add key="defaultPushSource" value="https://no.test"/></config></configuration>`, []string{"a.test:443"}},
		{"app/App.csproj", "<PackageProjectUrl>https://no.test</PackageProjectUrl><RestoreSources>$(RestoreSources);https://a.test;https://b.test</RestoreSources>", []string{"a.test:443", "b.test:443"}},
		{"Gemfile", "source 'https://a.test'\r\n# source 'https://no.test'\ngem 'x', source: \"https://b.test\"\ngem 'y', git: 'https://no.test'\n", []string{"a.test:443", "b.test:443"}},
		{"Gemfile.lock", "GIT\n  remote: https://no.test/x.git\n\nGEM\n  remote: https://a.test/\n  specs:\n", []string{"a.test:443"}},
		{".bundle/config", "---\nBUNDLE_MIRROR__HTTPS://RUBYGEMS__ORG/: \"https://a.test\"\n", []string{"a.test:443"}},
		{"gradle/wrapper/gradle-wrapper.properties", "# https://no.test\ndistributionUrl=https\\://a.test/gradle.zip\n", []string{"a.test:443"}},
	} {
		var urls []string
		for _, e := range ecosystems {
			for _, file := range e.repositoryFiles {
				if matchesAny(file.patterns, c.path) {
					urls = append(urls, file.parseURLs(normalizeText([]byte(c.content)))...)
				}
			}
		}
		if actual := formatDestinations(urls); !slices.Equal(actual, c.expected) {
			t.Errorf("%s: got %q, expected %q", c.path, actual, c.expected)
		}
	}
}

func TestParseGoEnv(t *testing.T) {
	for output, expected := range map[string][]string{
		"https://default.test,direct\nsum.test\nhttps://default.test,direct\n":           {"default.test:443", "storage.googleapis.com:443", "sum.test:443"},
		"a.test|http://b.test:3000/go,file:///a.b\nsum.test+key\nhttps://default.test\n": {"a.test:443", "b.test:3000", "sum.test:443"},
		"direct\nsum.test+key https://a.test/sumdb\nhttps://default.test\n":              {"a.test:443"},
		"off\noff\nhttps://default.test\n":                                               nil,
		"":                                                                               nil,
	} {
		if actual := formatDestinations(parseGoEnv(output)); !slices.Equal(actual, expected) {
			t.Errorf("%q: got %q, expected %q", output, actual, expected)
		}
	}
}
