package mcpconfig

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"github.com/drover/drover/internal/agent"
	"github.com/drover/drover/internal/lazyregexp"
	"github.com/drover/drover/internal/textutil"
)

const maxConfigBytes = 1 << 20

var (
	// namePattern matches the names that every agent's program accepts unchanged.
	namePattern     = lazyregexp.Regexp(`^[A-Za-z0-9_-]+$`)
	variablePattern = lazyregexp.Regexp(`\$\{(?:env:)?(\w+)(:-[^}]*)?\}`)
)

// readServers reads and validates the enabled servers in file. Variables are not expanded.
func readServers(file string) (agent.MCPServers, error) {
	if info, err := os.Stat(file); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() || info.Size() > maxConfigBytes {
		return nil, fmt.Errorf("the path is not a regular file of at most %d MiB", maxConfigBytes>>20)
	}
	data, err := os.ReadFile(file)
	if err != nil {
		return nil, err
	}
	var config struct{ MCPServers map[string]json.RawMessage }
	if data, err = hujson.Standardize([]byte(textutil.Decode(data))); err == nil {
		err = json.Unmarshal(data, &config)
	}
	if err != nil {
		return nil, fmt.Errorf("the JSON is invalid: %w", err)
	}
	if config.MCPServers == nil {
		return nil, errors.New(`the key "mcpServers" is missing: expected {"mcpServers": {"NAME": {"command": "PROGRAM"}}}`)
	}
	servers := agent.MCPServers{}
	for _, name := range slices.Sorted(maps.Keys(config.MCPServers)) {
		var server agent.MCPServer
		var state struct{ Disabled bool }
		err := cmp.Or(json.Unmarshal(config.MCPServers[name], &server), json.Unmarshal(config.MCPServers[name], &state))
		if state.Disabled {
			continue
		}
		if err = cmp.Or(err, normalizeServer(name, &server)); err != nil {
			return nil, fmt.Errorf("the server %q is invalid: %w", name, err)
		}
		servers[name] = server
	}
	return servers, nil
}

// normalizeServer sets s.Type to one of the agent package's constants, and validates s.
func normalizeServer(name string, s *agent.MCPServer) error {
	if s.Type = strings.ToLower(s.Type); s.Type == "streamable-http" || s.Type == "" && s.URL != "" {
		s.Type = agent.MCPHTTP
	}
	switch s.Type = cmp.Or(s.Type, agent.MCPStdio); {
	case !namePattern().MatchString(name):
		return errors.New(`a name may contain only letters, digits, "-" and "_"`)
	case s.Type != agent.MCPStdio && s.Type != agent.MCPHTTP && s.Type != agent.MCPSSE:
		return fmt.Errorf(`"type" is %q, expected "stdio", "http" or "sse"`, s.Type)
	case s.Type == agent.MCPStdio && s.Command == "":
		return errors.New(`"command" is missing`)
	case s.Type != agent.MCPStdio && s.URL == "":
		return errors.New(`"url" is missing`)
	case s.Type == agent.MCPStdio:
		s.URL, s.Headers = "", nil
	default:
		s.Command, s.Args, s.Env = "", nil, nil
	}
	return nil
}

// expandVariables returns s with each ${NAME} and ${NAME:-default} replaced from variables.
func expandVariables(s agent.MCPServer, variables map[string]string) (_ agent.MCPServer, err error) {
	expand := func(text string) string {
		return variablePattern().ReplaceAllStringFunc(text, func(reference string) string {
			match := variablePattern().FindStringSubmatch(reference)
			value := variables[match[1]]
			if value == "" && match[2] == "" {
				err = fmt.Errorf("the variable %s is unset or not in agent.env: set the variable, and add the variable to agent.env", match[1])
			}
			return cmp.Or(value, strings.TrimPrefix(match[2], ":-"))
		})
	}
	s.Command, s.URL, s.Args, s.Env, s.Headers = expand(s.Command), expand(s.URL), slices.Clone(s.Args), maps.Clone(s.Env), maps.Clone(s.Headers)
	for i, arg := range s.Args {
		s.Args[i] = expand(arg)
	}
	for _, table := range []map[string]string{s.Env, s.Headers} {
		for _, key := range slices.Sorted(maps.Keys(table)) {
			table[key] = expand(table[key])
		}
	}
	return s, err
}
