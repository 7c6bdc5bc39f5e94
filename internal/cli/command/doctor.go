package command

import (
	"github.com/spf13/cobra"

	"github.com/locksim/locksim/internal/cli"
)

func doctorCommand(a *cli.App) *cobra.Command {
	return &cobra.Command{
		Use:     "doctor",
		Short:   "Try each server, and say how to install those that are missing",
		Example: examples(a, "doctor"),
		Args:    cobra.NoArgs,
		RunE:    func(c *cobra.Command, _ []string) error { return a.Doctor(c.Context()) },
	}
}
