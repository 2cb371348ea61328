// Package architecture holds the tests of the structural rules in docs/architecture.md that no linter enforces.
package architecture
