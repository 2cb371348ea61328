//go:build !linux

package sandbox

func findExposedSocket() string { return "" }
