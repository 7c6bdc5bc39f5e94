package main

import (
	"github.com/spf13/cobra"

	"github.com/locksim/locksim/internal/cli"
	"github.com/locksim/locksim/internal/cli/command"
)

func learnCommand(a *cli.App) *cobra.Command {
	return &cobra.Command{
		Use:   "learn [LESSON]",
		Short: "Take a short lesson, in which a real lock breaks and is mended",
		Long: `learn lists the lessons, or runs the one with the given number or name. A lesson leaves
its schedules in the --out folder for you to edit and replay, and never overwrites one.

Exit status: 0, the lesson ran; 2, there is no such lesson; 3, a server is missing, or a
run did not give the verdicts that the lesson relies on.`,
		Example: "  simrun learn\n  simrun learn 1\n  simrun learn fencing",
		Args:    command.Takes(0, 1, "the number or the name of one lesson"),
		RunE: func(c *cobra.Command, args []string) error {
			if len(args) == 0 {
				return a.Lessons()
			}
			return a.Learn(c.Context(), args[0])
		},
	}
}
