package command

import (
	"github.com/spf13/cobra"

	"github.com/locksim/locksim/internal/cli"
)

func listCommand(a *cli.App) *cobra.Command {
	var markdown bool
	c := &cobra.Command{
		Use:     "list",
		Short:   "List the protocols, with their servers and promises",
		Example: examples(a, "list", "list --json"),
		Args:    cobra.NoArgs,
		RunE:    func(*cobra.Command, []string) error { return a.List(markdown) },
	}
	if !a.Own() {
		c.Flags().BoolVar(&markdown, "markdown", false, "print the manual's catalogue page")
	}
	return c
}
