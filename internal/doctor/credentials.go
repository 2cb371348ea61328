package doctor

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strings"

	"github.com/drover/drover/internal/config"
	"github.com/drover/drover/internal/lazyregexp"
)

var (
	gitAuthenticationPattern      = lazyregexp.Regexp(`could not read (Username|Password)|Authentication failed for|Permission denied \(publickey|Host key verification failed`)
	registryAuthenticationPattern = lazyregexp.Regexp(`\b(E401|ENEEDAUTH|ERR_PNPM_FETCH_401|YN0041)\b|401 (Unauthorized|Client Error|Error, Credentials)|status code:? 401|User for \S+: `)
)

// describeAuthenticationFailure says how to give setup the credentials that log shows it to lack, or returns "".
func (d *Doctor) describeAuthenticationFailure(log string) (advice string) {
	switch {
	case gitAuthenticationPattern().MatchString(log):
		advice = "git has no valid credentials for a private dependency: put a token in a variable, name it in workspace.setup_env, and start workspace.setup with\n" +
			`git config --global url."https://git:$TOKEN@HOST/".insteadOf https://HOST/ &&`
	case registryAuthenticationPattern().MatchString(log):
		advice = "a package registry needs credentials, and runs get none of your own: put a token in a variable, name it in workspace.setup_env, " +
			"and refer to it in the tool's settings, as with //HOST/:_authToken=${TOKEN} in .npmrc"
	default:
		return ""
	}
	unset := slices.DeleteFunc(slices.Clone(d.Config.Workspace.SetupEnv), func(name string) bool { return os.Getenv(name) != "" })
	if len(unset) > 0 {
		return "authentication failed, and these variables of workspace.setup_env are not set here: " + strings.Join(unset, ", ")
	}
	return advice
}

// checkTrackedSecrets returns an error if the repository's config is tracked by git and contains a secret, which
// exposes it to every reader of the repository.
func (d *Doctor) checkTrackedSecrets(ctx context.Context) error {
	var login string
	if address, err := url.Parse(d.Config.Notify.SMTP); err == nil {
		if _, hasPassword := address.User.Password(); hasPassword {
			login = d.Config.Notify.SMTP
		}
	}
	for _, secret := range []struct{ what, value, variable string }{
		{"notify.webhook", d.Config.Notify.Webhook, "DROVER_WEBHOOK"}, {"the password in notify.smtp", login, "SMTP_PASSWORD"},
	} {
		if secret.value == "" {
			continue
		}
		if tracked, err := d.Checkout.TrackedFileContains(ctx, config.FilePath(d.Checkout.Root), secret.value); err != nil {
			return err
		} else if tracked {
			return fmt.Errorf("%s is a secret, and git tracks .drover/config.toml: move the secret to %s or your own config file, and rotate the secret if the file was pushed", secret.what, secret.variable)
		}
	}
	return nil
}
