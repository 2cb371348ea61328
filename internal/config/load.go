package config

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2"

	"github.com/drover/drover/internal/pricing"
	"github.com/drover/drover/internal/textutil"
)

// maxFileBytes is the maximum size of a config file.
const maxFileBytes = 64 << 10

// Load reads the settings that apply in a checkout, and validates them.
func Load(checkout string) (Config, error) {
	checkout, err := filepath.Abs(checkout)
	if err != nil {
		return Config{}, err
	}
	c, locations := Default(), keyLocations{}
	for _, file := range []string{userFilePath(), FilePath(checkout)} {
		text, err := readFile(file)
		if errors.Is(err, fs.ErrNotExist) {
			continue
		}
		if err != nil {
			return Config{}, err
		}
		if err := c.applyFile(file, text, locations); err != nil {
			return Config{}, err
		}
	}
	c.resolvePaths(checkout)
	a := validator{c.findFirstError()}
	_, gitErr := os.Lstat(filepath.Join(checkout, ".git")) // a worker may be started in any directory
	a.require(c.Forge.PrivateKeyFile == "" || gitErr != nil || !isInside(checkout, c.Forge.PrivateKeyFile), "forge.private_key_file",
		"is inside the checkout, from where git or workspace.copy could give it to an agent; move the key to a directory such as ~/.config/drover")
	if p := a.firstErr; p != nil {
		return Config{}, fmt.Errorf("%s: %w", locations.findNearest(p.key), p)
	}
	return c, nil
}

func readFile(file string) ([]byte, error) {
	info, err := os.Stat(file)
	switch {
	case err != nil:
		return nil, err
	case !info.Mode().IsRegular():
		return nil, fmt.Errorf("%s is not a regular file", file)
	case info.Size() > maxFileBytes:
		return nil, fmt.Errorf("%s is larger than the %d KiB limit for a config file: move long commands into scripts", file, maxFileBytes>>10)
	}
	raw, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	// TOML preserves carriage returns in a multi-line string, and sh would read them as part of the command.
	return []byte(textutil.NormalizeNewlines(textutil.DecodeText(raw))), nil
}

// applyFile merges text, the content of file, into c, and records each key in locations.
func (c *Config) applyFile(file string, text []byte, locations keyLocations) (err error) {
	if err := checkKeys(file, text, locations); err != nil {
		return err
	}
	var layer Config
	if err := layer.decode(file, text); err != nil {
		return err
	}
	c.resetOnKindChange(layer)
	prices := c.Prices
	c.Prices = nil
	roles := c.Agent.Roles
	c.Agent.Roles = nil
	if err := c.decode(file, text); err != nil {
		return err
	}
	for name, role := range layer.Agent.Roles {
		if roles == nil {
			roles = map[string]Role{}
		}
		role.Kind = normalizeName(role.Kind)
		roles[normalizeName(name)] = role.inheritFrom(roles[normalizeName(name)])
	}
	c.Agent.Roles = roles
	if c.Prices, err = mergePrices(prices, layer.Prices, locations); err != nil {
		return err
	}
	c.Files = append(c.Files, file)
	return nil
}

// resetOnKindChange clears the forge or agent settings of c if layer selects a different kind. In particular, one
// forge's URL must not receive another forge's token.
func (c *Config) resetOnKindChange(layer Config) {
	if layer.Forge.Kind != "" && layer.Forge.Kind != c.Forge.Kind {
		previous := c.Forge
		c.Forge = Forge{}
		if previous.Kind == "" && layer.Forge.Kind == ForgeGitHub { // App settings apply only to GitHub
			c.Forge.AppID, c.Forge.PrivateKeyFile = previous.AppID, previous.PrivateKeyFile
		}
	}
	a := &c.Agent
	newAgent := layer.Agent.Kind != "" && layer.Agent.Kind != a.Kind
	if kind := layer.Agent.Fallback.Kind; kind != "" && kind != a.Fallback.Kind || newAgent && a.Fallback.Kind == "" {
		a.Fallback = Fallback{}
	}
	if !newAgent {
		return
	}
	a.Command, a.Model = nil, ""
	for name, role := range a.Roles {
		if role.Kind == "" {
			a.Roles[name] = Role{Prompt: role.Prompt, Enabled: role.Enabled}
		}
	}
}

// mergePrices adds rows to table, replacing any earlier row for the same model.
func mergePrices(table, rows pricing.Table, locations keyLocations) (pricing.Table, error) {
	for _, model := range slices.Sorted(maps.Keys(rows)) {
		key := "prices." + model
		// An omitted rate would default to 0, so no budget would be enforced.
		if locations[key+".input"] == "" || locations[key+".output"] == "" {
			return nil, fmt.Errorf("%s: %s must set both input and output; use 0 for a free model", locations.findNearest(key), key)
		}
		if table == nil {
			table = pricing.Table{}
		}
		table[normalizeName(model)], locations["prices."+normalizeName(model)] = rows[model], locations[key]
		delete(locations, key+".input")
		delete(locations, key+".output")
	}
	return table, nil
}

func (c *Config) decode(file string, text []byte) error {
	if err := toml.Unmarshal(text, c); err != nil {
		return wrapSyntaxError(file, text, err)
	}
	for _, value := range []*string{&c.Forge.Kind, &c.Labels.Scheme, &c.Agent.Kind, &c.Agent.Fallback.Kind, &c.Sandbox.Mode, &c.Merge.Method} {
		*value = normalizeName(*value)
	}
	return nil
}

// wrapSyntaxError adds file and the line number to err. It never quotes the line, which may contain a password.
func wrapSyntaxError(file string, text []byte, err error) error {
	if bytes.IndexByte(text, 0) >= 0 { // such as UTF-16 with no byte order mark
		return fmt.Errorf("%s is not UTF-8 text: save the file as UTF-8", file)
	}
	cause := textutil.TruncateLine(strings.TrimPrefix(err.Error(), "toml: "), 200)
	if syntax, ok := errors.AsType[*toml.DecodeError](err); ok {
		line, _ := syntax.Position()
		file = fmt.Sprintf("%s:%d", file, line)
		if sourceLine := bytes.Split(text, []byte("\n"))[line-1]; !utf8.Valid(sourceLine) {
			cause = "the line is not UTF-8 text; save the file as UTF-8"
		} else if bytes.ContainsAny(sourceLine, "\u00a0“”‘’") {
			cause = "the line contains a curly quote or a no-break space; replace it with the ASCII character"
		}
	}
	return fmt.Errorf("%s: not valid TOML: %s", file, cause)
}

func normalizeName(value string) string { return strings.ToLower(strings.TrimSpace(value)) }
