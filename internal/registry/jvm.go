package registry

import (
	"encoding/xml"
	"io"
	"slices"
	"strings"
)

var mavenCentralHosts = []string{"repo.maven.apache.org", "repo1.maven.org"}

var maven = ecosystem{
	manifests: []string{"pom.xml"},
	programs:  []string{"mvn", "mvnw"},
	// Maven's own report of its settings is a plugin, which it would have to download first.
	query:         `cat "$(mvn --batch-mode --version | sed -n 's/^Maven home: //p')/conf/settings.xml"`,
	parseQuery:    parseMavenFile,
	settingsFiles: []*settingsFile{{sources: []string{"$HOME/.m2/settings.xml"}, target: ".m2/settings.xml", filter: filterMavenSettings}},
	defaultHosts:  mavenCentralHosts,
	repositoryFiles: []repositoryFile{
		{[]string{"pom.xml", "*settings.xml"}, parseMavenFile},
		{[]string{"maven-wrapper.properties"}, parseWrapperProperties},
	},
}

// gradle has no query: its repositories are known only once the project's build scripts have run.
var gradle = ecosystem{
	manifests:    []string{"build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts"},
	programs:     []string{"gradle", "gradlew"},
	defaultHosts: append([]string{"plugins.gradle.org", "plugins-artifacts.gradle.org"}, mavenCentralHosts...),
	repositoryFiles: []repositoryFile{
		{[]string{"*.gradle", "*.gradle.kts"}, parseGradleScript},
		{[]string{"gradle-wrapper.properties"}, parseWrapperProperties},
	},
}

var (
	parseGradleRepositories = newPatternParser(`\b(maven|ivy)\s*(\([^)]*\)|\{[^}]*\})`)
	parseWrapperURLs        = newPatternParser(`(?m)^[ \t]*(distribution|wrapper)Url.*`)
)

func parseGradleScript(text string) []string {
	urls := parseGradleRepositories(text)
	if strings.Contains(text, "google()") || strings.Contains(text, "google {") {
		urls = append(urls, "https://dl.google.com")
	}
	return urls
}

func parseWrapperProperties(text string) []string {
	return parseWrapperURLs(strings.ReplaceAll(text, `\:`, ":"))
}

// mavenRepository is a repository or a mirror.
type mavenRepository struct {
	ID       string `xml:"id"`
	URL      string `xml:"url"`
	MirrorOf string `xml:"mirrorOf,omitempty"`
}

type mavenRepositories struct {
	Repositories       []mavenRepository `xml:"repositories>repository"`
	PluginRepositories []mavenRepository `xml:"pluginRepositories>pluginRepository"`
}

type mavenServer struct {
	ID       string `xml:"id"`
	Username string `xml:"username"`
	Password string `xml:"password"`
}

// mavenFile holds the repository settings of pom.xml or settings.xml.
type mavenFile struct {
	Mirrors  []mavenRepository `xml:"mirrors>mirror"`
	Servers  []mavenServer     `xml:"servers>server"`
	Profiles []struct {
		ID              string `xml:"id"`
		ActiveByDefault bool   `xml:"activation>activeByDefault"`
		mavenRepositories
	} `xml:"profiles>profile"`
	ActiveProfiles []string `xml:"activeProfiles>activeProfile"`
}

func decodeXML[T any](text string) (value T) {
	decoder := xml.NewDecoder(strings.NewReader(text))
	decoder.Strict = false
	decoder.CharsetReader = func(_ string, input io.Reader) (io.Reader, error) { return input, nil } // text is decoded already
	_ = decoder.Decode(&value)                                                                       // Maven reports an invalid file
	return value
}

func (f *mavenFile) listURLFields() (fields []*string) {
	lists := [][]mavenRepository{f.Mirrors}
	for _, profile := range f.Profiles {
		lists = append(lists, profile.Repositories, profile.PluginRepositories)
	}
	for _, list := range lists {
		for i := range list {
			fields = append(fields, &list[i].URL)
		}
	}
	return fields
}

func parseMavenFile(text string) (urls []string) {
	file := decodeXML[struct {
		mavenFile
		mavenRepositories
	}](text)
	// Maven's default settings block HTTP repositories with a mirror at the unspecified address.
	file.Mirrors = slices.DeleteFunc(file.Mirrors, func(mirror mavenRepository) bool { return strings.Contains(mirror.URL, "//0.0.0.0") })
	file.Mirrors = slices.Concat(file.Mirrors, file.Repositories, file.PluginRepositories)
	for _, field := range file.listURLFields() {
		urls = append(urls, findURLs(*field)...)
	}
	return urls
}

func filterMavenSettings(text string, env []string) string {
	settings := decodeXML[mavenFile](text)
	for _, field := range settings.listURLFields() {
		*field = sanitizeURL(strings.TrimSpace(*field))
	}
	settings.Servers = slices.DeleteFunc(settings.Servers, func(server mavenServer) bool { return !isDefinedReference(server.Password, "${env.", env) })
	var filtered strings.Builder
	_ = xml.NewEncoder(&filtered).EncodeElement(settings, xml.StartElement{Name: xml.Name{Local: "settings"}}) // the type can always be encoded
	return filtered.String()
}
