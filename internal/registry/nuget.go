package registry

import (
	"encoding/xml"
	"slices"
	"strings"
)

var nuget = ecosystem{
	manifests:  []string{"*.csproj", "*.fsproj", "*.vbproj", "*.sln", "*.slnx"},
	programs:   []string{"dotnet"},
	query:      "DOTNET_CLI_TELEMETRY_OPTOUT=1 DOTNET_NOLOGO=1 DOTNET_GENERATE_ASPNET_CERTIFICATE=false dotnet nuget list source --format short",
	parseQuery: newPatternParser(`(?m)^E\w* .*`), // E marks an enabled source
	settingsFiles: []*settingsFile{
		{sources: []string{"$HOME/.nuget/NuGet/NuGet.Config"}, target: ".nuget/NuGet/NuGet.Config", filter: filterNuGetConfig},
	},
	// The service index of nuget.org names its other hosts, such as the CDN.
	defaultHosts: []string{"*.nuget.org"},
	repositoryFiles: []repositoryFile{
		{[]string{"[Nn]u[Gg]et.[Cc]onfig"}, func(text string) []string { return findURLs(filterNuGetConfig(text, nil)) }},
		{[]string{"Directory.Build.props", "*.csproj", "*.fsproj"}, func(text string) []string { return parseRestoreSources(strings.ReplaceAll(text, ";", " ")) }},
	},
}

var parseRestoreSources = newPatternParser(`<Restore(AdditionalProject)?Sources\b[^<]*`)

// nugetSetting is an <add> element.
type nugetSetting struct {
	Key                      string `xml:"key,attr"`
	Value                    string `xml:"value,attr"`
	ProtocolVersion          string `xml:"protocolVersion,attr,omitempty"`
	AllowInsecureConnections string `xml:"allowInsecureConnections,attr,omitempty"`
}

type nugetSection struct {
	XMLName  xml.Name
	Clear    *struct{}      `xml:"clear"`
	Settings []nugetSetting `xml:"add"`
}

// nugetConfig holds the source settings of NuGet.Config.
type nugetConfig struct {
	Sources  *nugetSection `xml:"packageSources"`
	Disabled *nugetSection `xml:"disabledPackageSources"`
	// Without the mapping, a private package's name could resolve to a public package.
	Mapping *struct {
		Sources []struct {
			Key      string `xml:"key,attr"`
			Packages []struct {
				Pattern string `xml:"pattern,attr"`
			} `xml:"package"`
		} `xml:"packageSource"`
	} `xml:"packageSourceMapping"`
	Credentials struct {
		Sources []nugetSection `xml:",any"`
	} `xml:"packageSourceCredentials"`
}

func filterNuGetConfig(text string, env []string) string {
	settings := decodeXML[nugetConfig](text)
	if settings.Sources == nil {
		return ""
	}
	for i, source := range settings.Sources.Settings {
		settings.Sources.Settings[i].Value = sanitizeURL(source.Value)
	}
	isPasswordReference := func(setting nugetSetting) bool {
		return strings.EqualFold(setting.Key, "ClearTextPassword") && slices.ContainsFunc(env, func(entry string) bool {
			name, _, _ := strings.Cut(entry, "=")
			return setting.Value == "%"+name+"%"
		})
	}
	var credentials []nugetSection
	for _, source := range settings.Credentials.Sources {
		if slices.ContainsFunc(source.Settings, isPasswordReference) {
			source.Settings = slices.DeleteFunc(source.Settings, func(s nugetSetting) bool { return !isPasswordReference(s) && !strings.EqualFold(s.Key, "Username") })
			credentials = append(credentials, source)
		}
	}
	settings.Credentials.Sources = credentials
	var filtered strings.Builder
	_ = xml.NewEncoder(&filtered).EncodeElement(settings, xml.StartElement{Name: xml.Name{Local: "configuration"}}) // the type can always be encoded
	return filtered.String()
}
