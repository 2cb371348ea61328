package git

import (
	"context"
	"strings"
)

// FallbackEmail is the address in drover's commits where git has no user.email.
const FallbackEmail = "drover@localhost"

// Identity is the author, committer and signing setting that CreateCommit uses.
type Identity struct {
	AuthorName, AuthorEmail, CommitterEmail string
	IsSigned                                bool
}

// ReadIdentity returns the Identity that results from the user's git settings and environment.
func (m *Mirror) ReadIdentity(ctx context.Context) (identity Identity, err error) {
	readIdent := func(variable string) (name, email string, err error) {
		line, err := m.git.run(ctx, "var", variable) // "Name <email> timestamp zone"
		name, rest, _ := strings.Cut(line, " <")
		email, _, _ = strings.Cut(rest, ">")
		return name, email, err
	}
	identity.IsSigned = m.signCommits
	if identity.AuthorName, identity.AuthorEmail, err = readIdent("GIT_AUTHOR_IDENT"); err == nil {
		_, identity.CommitterEmail, err = readIdent("GIT_COMMITTER_IDENT")
	}
	return identity, err
}
