package runner

import (
	"strings"
	"testing"
)

func TestAction_IsTheStartOfTheLastLineWithoutAPartialSecret(t *testing.T) {
	long := strings.Repeat("x", maxActionBytes)
	for output, expected := range map[string]string{
		"one\ntwo\r\n \n":            "two",
		"10%\r20%\r30%":              "30%",
		"one\npostgres://app:hunter": "one",
		"Downloading":                "Downloading",
		"postgres://app:hunter":      "postgres://app:…",
		"one\n" + long + "yz\n":      long[:199] + "…",
	} {
		var actual string
		action := newActionReporter(func(line, partial string) { actual = RedactFunc(nil).formatAction(line, partial) })
		for i := range len(output) {
			_, _ = action.Write([]byte{output[i]})
			if action.timer != nil {
				action.timer.Stop()
			}
		}
		if action.timer == nil {
			t.Errorf("%.30q scheduled no report", output)
		}
		action.flush()
		if actual != expected {
			t.Errorf("%.30q: got %.30q, expected %.30q", output, actual, expected)
		}
	}
}
