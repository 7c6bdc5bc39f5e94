package main

import (
	"runtime"

	"github.com/spf13/cobra"

	"github.com/locksim/locksim/internal/cli"
)

func rootCommand(a *cli.App) *cobra.Command {
	var seed uint64
	root := &cobra.Command{
		Use:   "simrun",
		Short: "Show what a distributed lock does when things go wrong",
		Long: `simrun runs lock protocols against real servers, on simulated time and under generated
faults, and checks what happened.

With no command it runs the main job: one lock of each family, plain and fenced, on the
servers at hand. It explains one lost update, and shows fencing prevent it.

Exit status: 0, no promise broken; 1, a promise broken (for check, any property);
2, bad usage or input; 3, could not decide.`,
		Example: `  simrun
  simrun run etcd-cas --faults pause
  simrun replay locksim-out/etcd-cas-data-pause.yaml --protocol etcd-cas-fenced`,
		Version:           version(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{HiddenDefaultCmd: true},
		RunE:              func(c *cobra.Command, _ []string) error { return a.Demo(c.Context(), seed) },
	}
	root.Flags().Uint64Var(&seed, "seed", 1, "the seed of the searches")
	shared := root.PersistentFlags()
	shared.BoolVar(&a.JSON, "json", false, "print one JSON document")
	shared.IntVar(&a.Workers, "workers", runtime.GOMAXPROCS(0), "worker processes; results do not depend on their number")
	shared.StringVar(&a.Out, "out", "locksim-out", "the `folder` for saved seeds, histories and reports")
	root.SetFlagErrorFunc(suggestFlag)
	root.AddCommand(
		listCommand(a), runCommand(a), replayCommand(a), checkCommand(a), matrixCommand(a),
		learnCommand(a), mergeCommand(a), doctorCommand(a), benchCommand(a),
	)
	return root
}
