package registry

import (
	"github.com/pelletier/go-toml/v2"

	"github.com/drover/drover/internal/lazyregexp"
)

// cargo has no query: "cargo config get" is not in stable releases.
var cargo = ecosystem{
	manifests: []string{"Cargo.toml"},
	programs:  []string{"cargo"},
	variables: lazyregexp.Regexp(`^CARGO_REGISTRIES_\w+_INDEX$`),
	settingsFiles: []*settingsFile{{
		sources: []string{"$CARGO_HOME/config.toml", "$CARGO_HOME/config", "$HOME/.cargo/config.toml", "$HOME/.cargo/config"},
		target:  "cargo/config.toml", inCache: true, filter: filterCargoConfig,
	}},
	defaultHosts: []string{"index.crates.io", "static.crates.io"},
	repositoryFiles: []repositoryFile{
		{[]string{".cargo/config.toml", ".cargo/config"}, func(text string) []string { return findURLs(filterCargoConfig(text, nil)) }},
	},
}

// cargoSource is an entry of [source] or [registries].
type cargoSource struct {
	ReplaceWith string `toml:"replace-with,omitempty"`
	Registry    string `toml:"registry,omitempty"`
	Index       string `toml:"index,omitempty"`
}

func filterCargoConfig(text string, _ []string) string {
	var settings struct {
		Sources    map[string]cargoSource `toml:"source,omitempty"`
		Registries map[string]cargoSource `toml:"registries,omitempty"`
	}
	if toml.Unmarshal([]byte(text), &settings) != nil {
		return ""
	}
	for _, table := range []map[string]cargoSource{settings.Sources, settings.Registries} {
		for name, source := range table {
			source.Registry, source.Index = sanitizeURL(source.Registry), sanitizeURL(source.Index)
			if table[name] = source; source == (cargoSource{}) {
				delete(table, name)
			}
		}
	}
	filtered, _ := toml.Marshal(settings) // the type can always be encoded
	return string(filtered)
}
