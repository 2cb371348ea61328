package registry

import (
	"maps"
	"slices"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"github.com/drover/drover/internal/lazyregexp"
)

var python = ecosystem{
	manifests:  []string{"pyproject.toml", "setup.py", "setup.cfg", "*requirements*.txt", "requirements/*.txt", "Pipfile", "tox.ini", "uv.lock"},
	programs:   []string{"pip", "pip3", "pipx", "uv", "uvx", "poetry", "pipenv", "pdm", "tox"},
	query:      "python3 -m pip config list || pip config list; cat /etc/uv/uv.toml",
	parseQuery: newPatternParser(`(?m)^(\S*index-url|\S*find-links|url) ?=.*`),
	variables:  lazyregexp.Regexp(`^(PIP_(EXTRA_)?INDEX_URL|UV_(INDEX|DEFAULT_INDEX|(EXTRA_)?INDEX_URL))$`),
	settingsFiles: []*settingsFile{
		{
			sources: []string{
				"$PIP_CONFIG_FILE", "$XDG_CONFIG_HOME/pip/pip.conf", "$HOME/Library/Application Support/pip/pip.conf",
				"$HOME/.config/pip/pip.conf", "$HOME/.pip/pip.conf",
			},
			target: ".config/pip/pip.conf", filter: filterPipConfig,
		},
		{sources: []string{"$UV_CONFIG_FILE", "$XDG_CONFIG_HOME/uv/uv.toml", "$HOME/.config/uv/uv.toml"}, target: ".config/uv/uv.toml", filter: filterUVConfig},
	},
	defaultHosts: []string{"pypi.org", "files.pythonhosted.org"},
	repositoryFiles: []repositoryFile{
		{[]string{"*requirements*.txt", "*requirements*.in", "requirements/*.txt"}, newPatternParser(`(?m)^[ \t]*(-i|-f|--(extra-)?index-url|--find-links)[ \t=]*\S+`)},
		{[]string{"pyproject.toml", "uv.toml", "Pipfile"}, parsePythonProject},
		{[]string{"uv.lock"}, newPatternParser(`\bregistry = "[^"]+"|(?m:^ +|sdist = )\{ url = "[^"]+"`)},
	},
}

// filterPipConfig keeps the index settings of the sections that apply to installs. A value may continue on indented lines.
func filterPipConfig(text string, _ []string) (filtered string) {
	var section, key string
	values := map[string]string{}
	for line := range strings.Lines(text) {
		trimmed := strings.TrimSpace(line)
		switch separator := strings.IndexAny(trimmed, "=:"); {
		case trimmed == "" || trimmed[0] == '#' || trimmed[0] == ';':
			continue
		case trimmed[0] == '[':
			section, key = trimmed, ""
			continue
		case separator >= 0 && (key == "" || line[0] != ' ' && line[0] != '\t'):
			key, trimmed = strings.ReplaceAll(strings.TrimSpace(trimmed[:separator]), "_", "-"), trimmed[separator+1:]
			delete(values, key+section)
		}
		if slices.Contains([]string{"index-url", "extra-index-url", "trusted-host"}, key) {
			for field := range strings.FieldsSeq(trimmed) {
				values[key+section] += " " + sanitizeURL(field)
			}
		}
	}
	for _, section := range []string{"[global]", "[install]"} {
		header := section + "\n"
		for _, name := range slices.Sorted(maps.Keys(values)) {
			if key, found := strings.CutSuffix(name, section); found {
				filtered, header = filtered+header+key+" ="+values[name]+"\n", ""
			}
		}
	}
	return filtered
}

type pythonIndex struct {
	Name     string `toml:"name,omitempty"`
	URL      string `toml:"url"`
	Default  bool   `toml:"default,omitempty"`
	Explicit bool   `toml:"explicit,omitempty"`
}

// uvIndexes holds the index settings of uv.toml and of [tool.uv].
type uvIndexes struct {
	IndexURL       string        `toml:"index-url,omitempty"`
	ExtraIndexURLs []string      `toml:"extra-index-url,omitempty"`
	Indexes        []pythonIndex `toml:"index,omitempty"`
}

func (u *uvIndexes) listURLFields() []*string {
	fields := []*string{&u.IndexURL}
	for i := range u.ExtraIndexURLs {
		fields = append(fields, &u.ExtraIndexURLs[i])
	}
	for i := range u.Indexes {
		fields = append(fields, &u.Indexes[i].URL)
	}
	return fields
}

func filterUVConfig(text string, _ []string) string {
	var settings uvIndexes
	if toml.Unmarshal([]byte(text), &settings) != nil {
		return ""
	}
	for _, field := range settings.listURLFields() {
		*field = sanitizeURL(*field)
	}
	filtered, _ := toml.Marshal(settings) // the type can always be encoded
	return string(filtered)
}

// parsePythonProject reads the indexes of uv, Poetry, PDM and Pipenv.
func parsePythonProject(text string) (urls []string) {
	type sources struct{ Source []pythonIndex }
	var project struct {
		uvIndexes
		sources
		Tool struct {
			UV          uvIndexes
			Poetry, PDM sources
		}
	}
	_ = toml.Unmarshal([]byte(text), &project) // the tool reports an invalid file
	project.Indexes = slices.Concat(project.Indexes, project.Source, project.Tool.Poetry.Source, project.Tool.PDM.Source)
	for _, field := range append(project.listURLFields(), project.Tool.UV.listURLFields()...) {
		urls = append(urls, findURLs(*field)...)
	}
	return urls
}
