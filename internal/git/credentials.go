package git

import (
	"context"
)

// withCredentials returns a runner for commands that may contact the forge. Only these wait for a password to be renewed.
func (g runner) withCredentials(credentials Credentials) runner {
	g.credentials = &credentials
	return g
}

// runWithCredentials is runWithInput with a current password. If the forge rejects the password, it renews it and
// retries once.
func (g runner) runWithCredentials(ctx context.Context, stdin string, args ...string) (out string, err error) {
	credentials := *g.credentials
	g.credentials = nil
	if credentials.RenewPassword == nil {
		return g.withEnv(credentials.listVariables(g.usesPreemptiveAuth)...).runWithInput(ctx, stdin, args...)
	}
	for range 2 {
		// A command such as a checkout rarely needs the password, so it runs even if the renewal has failed.
		var renewalErr error
		credentials.Password, renewalErr = credentials.RenewPassword(ctx, credentials.Password)
		out, err = g.withEnv(credentials.listVariables(g.usesPreemptiveAuth)...).runWithInput(ctx, stdin, args...)
		switch {
		case !hasCause(err, causeUnauthorized):
			return out, err
		case renewalErr != nil:
			return out, renewalErr
		}
	}
	return out, err
}

// listVariables returns the environment variables that give git the password.
func (c Credentials) listVariables(preemptive bool) []string {
	if c.baseURL() == "" {
		return nil
	}
	variables := []string{"DROVER_GIT_USER=" + c.User, "DROVER_GIT_PASSWORD=" + c.Password}
	if preemptive && c.Password != "" {
		variables = append(variables, c.buildPreemptiveAuthEnv())
	}
	return variables
}
