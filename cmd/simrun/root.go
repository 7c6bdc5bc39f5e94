package main

import (
	"cmp"

	"github.com/spf13/cobra"

	"github.com/locksim/locksim/internal/cli"
	"github.com/locksim/locksim/internal/cli/command"
)

// rootCommand adds the main job and the lessons to the commands that every catalogue has.
func rootCommand(a *cli.App) *cobra.Command {
	root := command.Root(a)
	root.Long = `simrun runs lock protocols against real servers, on simulated time and under generated
faults, and checks what happened.

With no command it runs the main job: one lock of each family, plain and fenced, on the
servers at hand. It explains one lost update, and shows fencing prevent it.

` + command.Statuses
	root.Example = `  simrun
  simrun run etcd-cas --faults pause
  simrun replay locksim-out/etcd-cas-data-pause.yaml --protocol etcd-cas-fenced`
	seed := root.Flags().Uint64("seed", 1, "the seed of the searches")
	root.RunE = func(c *cobra.Command, _ []string) error { return a.Demo(c.Context(), *seed) }
	for _, c := range root.Commands() {
		c.Example = cmp.Or(examples[c.Name()], c.Example)
	}
	root.AddCommand(learnCommand(a))
	return root
}
