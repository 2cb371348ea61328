package secret

import (
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"
)

var (
	testDigest = sha256.Sum256([]byte("seed"))
	// randomValue and the URLs are assembled at run time, so that this file passes a secret scan.
	randomValue = fmt.Sprintf("%.18x", testDigest)
	checksum    = base64.StdEncoding.EncodeToString(testDigest[:])
)

func formatURL(rest string) string { return "postgres:/" + "/" + rest }

func TestFind_ScansEveryPath(t *testing.T) {
	for path := range strings.FieldsSeq(`src/bootstrap.js package-lock.json yarn.lock go.sum vendor/github.com/a/b/c.go node_modules/a/index.js
		logo.svg logo.png report.pdf gitleaks.toml gradlew venv/lib/a.py node_modules/@octokit/auth-token/README.md recipe.bb`) {
		if actual := NewFinder().Find(path, testToken); len(actual) != 1 {
			t.Errorf("%s: expected one match, actual %+v", path, actual)
		}
	}
}

func TestFind_ReportsURLPasswords(t *testing.T) {
	for _, c := range []struct{ path, rest, expected string }{
		{".env", "app:PASSWORD@host/db", "PASSWORD"},
		{"a.py", "app:hunter2@db.example.com/db", "hunter2"},
		{"a.py", "app:" + randomValue + "@localhost/db", randomValue},
		{"a.py", ":k9$fj!x2@cache:6379", "k9$fj!x2"},
		{"a.py", "me@corp:p@ss#w0rd@db.corp.net/db", "p@ss#w0rd"},
		{"a.py", "admin:admin@db.corp.net", "admin"},
		{"a.py", "app:Zk3/9aQp+Lm27xYt0w==@db.corp.net", "Zk3/9aQp+Lm27xYt0w=="},
		{"a.py", "db.corp.net/db?user=app&password=plum7&ssl=true", "plum7"},
		{".env", "postgres:postgres@localhost/db", ""},
		{".env", "app:${PASSWORD}@host/db", ""},
		{".env.example", "app:PASSWORD@host/db", ""},
		{"compose.yml", "shop:shop@db:5432/shop", ""},
		{"README.md", "user:password@example.com", ""},
		{"README.md", "john:doe@example.com", ""},
		{"README.md", "user:<password>@db.corp.net", ""},
		{"README.md", "user:YOUR_PASSWORD@db.corp.net", ""},
		{"a.py", "{user}:{password}@{host}", ""},
		{"a.go", "%s:%s@%s/db", ""},
		{"a.sh", "app:$DB_PASS@db.corp.net", ""},
		{"a.js", "localhost:5173/@vite/client", ""},
		{"a.js", "corp.net:8080?email=me@corp.net", ""},
		{"a.yml", "alpine:3.19@sha256:abc", ""},
	} {
		var expected []Match
		if c.expected != "" {
			expected = []Match{{Rule: urlPasswordRule, Value: c.expected, Line: 2}}
		}
		if actual := NewFinder().Find(c.path, "admin\nURL="+formatURL(c.rest)); !slices.Equal(actual, expected) {
			t.Errorf("%s in %s: expected %+v, actual %+v", c.rest, c.path, expected, actual)
		}
	}
}

func TestFind_DistinguishesCredentialsFromFixturesAndChecksums(t *testing.T) {
	id := fmt.Sprintf("%x-%x-%x-%x-%x", testDigest[:4], testDigest[4:6], testDigest[6:8], testDigest[8:10], testDigest[10:16])
	for text, expected := range map[string]int{
		`api_key = "test-api-key-` + `1234567890"`:                 0,
		`token = "fake_token_` + `abc123xyz789"`:                   0,
		`secret = "0123456789` + `abcdef"`:                         0,
		`idempotencyKey: "` + id + `"`:                             0,
		`"Idempotency-Key": "` + id + `"`:                          0,
		`cache_key = "` + randomValue + `"`:                        0,
		`secret = settings.OAUTH2_` + `SIGNING_V2`:                 0,
		"golang.org/x/oauth2 v0.38.0 h1:" + checksum:               0,
		`"js-tokens": "9.0.1-` + `canary.86f3b2c"`:                 0,
		strings.Repeat("Qk9", 30) + "+EAAA" + randomValue + `" />`: 0,
		`api_key = "` + randomValue + `"`:                          1,
		`api_key = "test-` + randomValue + `"`:                     1,
		`apiKey: "` + id + `"`:                                     1,
		`idempotencyKey: "` + testToken + `"`:                      1,
	} {
		if actual := NewFinder().Find("a_test.py", text); len(actual) != expected {
			t.Errorf("%s: expected %d matches, actual %+v", text, expected, actual)
		}
	}
}

func TestRedact_RemovesURLPasswords(t *testing.T) {
	for _, password := range []string{"shop", "hunter2", randomValue} {
		expected := "the shop is at " + formatURL("app:[redacted]@db.corp.net/shop")
		if actual := NewFinder().Redact("the shop is at " + formatURL("app:"+password+"@db.corp.net/shop")); actual != expected {
			t.Errorf("expected %q, actual %q", expected, actual)
		}
	}
}

func TestRedactPath_RemovesOnlySecrets(t *testing.T) {
	for path, expected := range map[string]string{
		"keys/" + testToken + ".txt":    "keys/[redacted].txt",
		"npm_" + randomValue + ".json":  "[redacted].json",
		"npm_" + randomValue + "/a.txt": "[redacted]/a.txt",
		"src/auth/token\u200b.go":       "src/auth/token\u200b.go",
		"keys/" + randomValue + ".json": "keys/" + randomValue + ".json",
	} {
		if actual := NewFinder().RedactPath(path); actual != expected {
			t.Errorf("expected %q, actual %q", expected, actual)
		}
	}
}
