// Command drover runs coding agents on ready issues and opens reviewed pull requests.
package main

import (
	"os"

	"github.com/drover/drover/internal/cli"
)

func main() { os.Exit(cli.Main()) }
