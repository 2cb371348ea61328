package coretest

import (
	"context"
	"fmt"

	"github.com/drover/drover/internal/git"
	"github.com/drover/drover/internal/issue"
)

// fakeCheckout is a user's checkout that accepts every switch.
type fakeCheckout struct{}

func (fakeCheckout) VerifySwitch(context.Context, git.SwitchOptions) error { return nil }

func (fakeCheckout) SwitchCheckout(_ context.Context, options git.SwitchOptions) (git.SwitchResult, error) {
	return git.SwitchResult{Commit: options.Commit}, nil
}

// Checkout is `drover checkout ISSUE`. The exported commit is Result.Record.Checkout.Commit.
func (m *Machine) Checkout(key issue.Key) *Process {
	m.fixture.t.Helper()
	return m.runCommand(fmt.Sprint("checkout ", key), nil, func(ctx context.Context, p *Process, s components) error {
		report, err := s.services.Control.CheckOut(ctx, key)
		p.update(func(r *Result) { r.Record = report.Record })
		return err
	})
}
