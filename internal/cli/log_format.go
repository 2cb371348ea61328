package cli

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/drover/drover/internal/term"
)

// logFormat is the value of --log-format.
type logFormat string

const (
	logText logFormat = "text"
	logJSON logFormat = "json"
)

// logFormatFlag is a pflag.Value. It takes effect while flags are parsed, so that usage errors have the format too.
type logFormatFlag struct{ context *commandContext }

func (logFormatFlag) Type() string { return "format" }

func (f logFormatFlag) String() string { return string(cmp.Or(f.context.logFormat, logText)) }

func (f logFormatFlag) Set(value string) error {
	switch f.context.logFormat = logFormat(strings.ToLower(value)); f.context.logFormat {
	case logText:
		f.context.terminal = term.New()
	case logJSON:
		f.context.terminal = term.NewJSONLogger()
	default:
		return fmt.Errorf("expected %s or %s", logText, logJSON)
	}
	return nil
}
