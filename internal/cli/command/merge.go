package command

import (
	"github.com/spf13/cobra"

	"github.com/locksim/locksim/internal/cli"
)

func mergeCommand(a *cli.App) *cobra.Command {
	var accept []string
	var junit string
	c := &cobra.Command{
		Use:     "merge FOLDER|FILE...",
		Short:   "Join the results of run --shard into what one machine would have given",
		Example: examples(a, "merge out-1 out-2 out-3 --junit results.xml"),
		Args:    Takes(1, 0, "the shards' --out folders, or the shard-*.json files in them"),
		RunE:    func(c *cobra.Command, paths []string) error { return a.Merge(c.Context(), paths, accept, junit) },
	}
	execFlags(c, &a.Exec)
	verdictFlags(c, &accept, &junit)
	return c
}
