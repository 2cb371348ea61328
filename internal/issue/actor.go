// Package issue defines the identities that trackers and code hosts share.
package issue

// Actor is an account on a tracker or a code host. The same ID on two providers identifies two unrelated accounts.
type Actor struct{ Provider, ID string }
