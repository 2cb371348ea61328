package modelproxy

import (
	"encoding/json"
	"io"
	"net/http"
	"slices"

	"github.com/drover/drover/internal/lazyregexp"
)

const (
	maxBodyBytes = 64 << 20
	// maxToolDepth reaches a tool in a namespace in an input item.
	maxToolDepth = 3
)

// The allowed methods and paths, below the base URL. They are matched against
// the escaped path, and admit neither an escape nor a dot segment.
var (
	billedRoute = lazyregexp.Regexp(`^POST (?:(?:/v1\w*)?/(?:messages|responses|responses/compact|chat/completions)|` +
		geminiResource + `:(?:generateContent|streamGenerateContent))$`)
	// Gemini CLI cannot start on a Google account without the /v1internal methods, which look up its plan.
	freeRoute = lazyregexp.Regexp(`^(?:GET (?:/v1\w*)?/models|POST (?:/v1\w*)?/messages/count_tokens|POST ` + geminiResource + `:countTokens|` +
		`POST /v1internal:(?:loadCodeAssist|retrieveUserQuota|listExperiments|fetchAdminControls))$`)
)

// geminiResource captures the model's name, which Code Assist has in the request body instead.
const geminiResource = `(?:/v1internal|(?:/v1\w*)?(?:/publishers/google)?/models/(\w[\w.-]*))`

// hostedFeature matches the request fields and tool types that make the provider reach
// other servers, or do work whose cost is not in the reply's token counts.
var hostedFeature = lazyregexp.Regexp(`^(?:background$|mcp(?:$|_servers$|_toolset$)|web_search|web_fetch|file_search|code_interpreter|` +
	`image_generation|code_?[eE]xecution|google_?[sS]earch|url_?[cC]ontext)`)

// modelRequest is a request that may be forwarded.
type modelRequest struct {
	body     []byte
	model    string
	isBilled bool
}

// rejection is the response to a request that may not be forwarded.
type rejection struct {
	status  int
	message string
}

func parseRequest(w http.ResponseWriter, r *http.Request) (modelRequest, *rejection) {
	route := r.Method + " " + r.URL.EscapedPath()
	billed := billedRoute().FindStringSubmatch(route)
	switch {
	case r.Header.Get("Upgrade") != "":
		// On this status, Codex falls back from WebSocket to HTTP.
		return modelRequest{}, &rejection{http.StatusUpgradeRequired, "protocol upgrades are not supported"}
	case billed == nil && !freeRoute().MatchString(route):
		return modelRequest{}, &rejection{http.StatusNotFound, route + " is not a model request"}
	}
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxBodyBytes))
	if err != nil {
		return modelRequest{}, &rejection{http.StatusRequestEntityTooLarge, "cannot read the request body: " + err.Error()}
	}
	request := modelRequest{body: body, isBilled: billed != nil}
	if !request.isBilled {
		return request, nil
	}
	// Unlike a struct, a map matches names case-sensitively, as the providers do.
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(body, &fields); err != nil {
		return modelRequest{}, &rejection{http.StatusBadRequest, "the request body is not an uncompressed JSON object"}
	}
	if name := findHostedFeature(fields, 0); name != "" {
		return modelRequest{}, &rejection{http.StatusBadRequest, "the provider-hosted feature " + name + " is not allowed"}
	}
	if request.model = billed[1]; request.model == "" {
		request.model = decodeString(fields["model"])
	}
	return request, nil
}

// findHostedFeature returns the name of a hostedFeature that fields or the objects nested in them enable, or "".
func findHostedFeature(fields map[string]json.RawMessage, depth int) string {
	for name, value := range fields {
		if name == "type" {
			name = decodeString(value)
		}
		if hostedFeature().MatchString(name) && !slices.Contains([]string{"false", "null", "[]"}, string(value)) {
			return name
		}
	}
	if depth == maxToolDepth {
		return ""
	}
	// Codex declares tools in an input item, and Code Assist wraps the Gemini request.
	for _, container := range []string{"tools", "input", "request"} {
		for _, nested := range decodeList[map[string]json.RawMessage](fields[container]) {
			if name := findHostedFeature(nested, depth+1); name != "" {
				return name
			}
		}
	}
	return ""
}
