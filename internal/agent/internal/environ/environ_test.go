package environ

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/drover/drover/internal/agent"
)

func assertElements(t *testing.T, description string, actual []string, expected ...string) {
	t.Helper()
	if !slices.Equal(actual, expected) {
		t.Errorf("%s: got %q, expected %q", description, actual, expected)
	}
}

func TestSelect_MatchesNamesAndPrefixesWithValues(t *testing.T) {
	user := Variables{"EXACT": "1", "EXACT_LONGER": "2", "TEST_PREFIX_A": "3", "TEST_PREFIX_EMPTY": "", "OTHER": "4"}
	for name := range user {
		t.Setenv(name, "")
	}
	assertElements(t, "the entries", Select(user.Get, "EXACT UNSET\n\tTEST_PREFIX_*").Entries(), "EXACT=1", "TEST_PREFIX_A=3")
}

func TestVariables_SeparateSecretsFromSettings(t *testing.T) {
	v := Variables{
		"A_API_KEY": "key", "AWS_BEARER_TOKEN_BEDROCK": "token", "AWS_REGION": "eu", "CLAUDE_CODE_CLIENT_KEY": "/key.pem",
		"CLAUDE_CODE_MAX_OUTPUT_TOKENS": "9", "A_CUSTOM_HEADERS": "Team: blue\nAuthorization: Bearer header, Cookie: cookie",
	}
	assertElements(t, "the secrets", slices.Sorted(slices.Values(v.ListSecrets())), "cookie", "header", "key", "token")
	assertElements(t, "the other entries", v.WithoutSecrets().Entries(), "AWS_REGION=eu", "CLAUDE_CODE_MAX_OUTPUT_TOKENS=9")

	v.Delete("A_* CLAUDE_CODE_* AWS_REGION")
	assertElements(t, "the entries after Delete", v.Entries(), "AWS_BEARER_TOKEN_BEDROCK=token")
}

func TestApplyTo_GrantsReadOnlyForFileVariables(t *testing.T) {
	dir := t.TempDir()
	file := filepath.Join(dir, "config")
	if err := os.WriteFile(file, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	program := agent.Program{Env: []string{"A=1"}}

	Variables{"AWS_CONFIG_FILE": file, "AWS_CA_BUNDLE": dir, "OTHER": file}.ApplyTo(&program)

	assertElements(t, "ReadPaths", program.ReadPaths, file)
	assertElements(t, "Env", program.Env, "A=1", "AWS_CA_BUNDLE="+dir, "AWS_CONFIG_FILE="+file, "OTHER="+file)
}

func TestExemptLoopback_ExtendsUserList(t *testing.T) {
	assertElements(t, "with no list", ExemptLoopback(Variables{}.Get), "no_proxy=127.0.0.1", "NO_PROXY=127.0.0.1")
	assertElements(t, "with both lists", ExemptLoopback(Variables{"no_proxy": "a", "NO_PROXY": "b"}.Get), "no_proxy=a,127.0.0.1", "NO_PROXY=a,127.0.0.1")
}

func TestEndpoints_FollowRegionsWithoutWildcards(t *testing.T) {
	for _, c := range []struct {
		cloud     Cloud
		variables Variables
		expected  string
	}{
		{AWS, nil, "bedrock-runtime.us-east-1.amazonaws.com"},
		{AWS, Variables{"AWS_REGION": "eu-west-1", "AWS_DEFAULT_REGION": "other"}, "sts.eu-west-1.amazonaws.com"},
		{AWS, Variables{"ANTHROPIC_SMALL_FAST_MODEL_AWS_REGION": "us-west-2"}, "bedrock-runtime.us-west-2.amazonaws.com"},
		{AWS, Variables{"AWS_ENDPOINT_URL_BEDROCK": "https://gateway.test"}, "https://gateway.test"},
		{Google, Variables{"VERTEX_REGION_MODEL": "europe-west1"}, "europe-west1-aiplatform.googleapis.com"},
		{Google, Variables{"GOOGLE_CLOUD_LOCATION": "eu"}, "aiplatform.eu.rep.googleapis.com"},
	} {
		if actual := c.cloud.Endpoints(c.variables); !slices.Contains(actual, c.expected) || strings.Contains(strings.Join(actual, " "), "*") {
			t.Errorf("%v: got %q, expected %q and no wildcard", c.variables, actual, c.expected)
		}
	}
	assertElements(t, "without a cloud", Cloud{}.Endpoints(nil))
}

func TestDescribeLogin_NamesFirstLoginVariableOrHiddenFiles(t *testing.T) {
	if actual := AWS.DescribeLogin(Variables{"AWS_CONFIG_FILE": "f", "AWS_ACCESS_KEY_ID": "id"}); actual != ", with AWS_ACCESS_KEY_ID" {
		t.Errorf("got %q, expected AWS_ACCESS_KEY_ID", actual)
	}
	if actual := AWS.DescribeLogin(nil); !strings.Contains(actual, "cannot read ~/.aws") {
		t.Errorf("got %q, expected the hidden directory", actual)
	}
}
