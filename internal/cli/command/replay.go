package command

import (
	"github.com/spf13/cobra"

	"github.com/locksim/locksim/internal/cli"
)

func replayCommand(a *cli.App) *cobra.Command {
	var flags cli.ReplayFlags
	c := &cobra.Command{
		Use:   "replay FILE",
		Short: "Run a saved or typed schedule",
		Long: `replay runs the schedule in FILE, or on standard input if FILE is -. Given an HTML report
that simrun wrote, it runs the schedule of that page's first finding. A schedule has its
own topology and settings, and --topology and --server-config take their place.`,
		Example: examples(a, "replay locksim-out/FINDING.yaml", "replay report.html"),
		Args:    Takes(1, 1, "one schedule file"),
		RunE:    func(c *cobra.Command, args []string) error { return a.Replay(c.Context(), args[0], flags) },
	}
	c.Flags().StringVar(&flags.Protocol, "protocol", "", "run it on this lock, and not the file's")
	c.Flags().StringVar(&flags.Clock, "clock", "", "simulated or wall (default: the file's)")
	c.Flags().StringVar(&flags.Workload, "workload", "", "counter, inventory, transfer or upload (default: the file's)")
	deploymentFlags(c, &a.Deployment)
	execFlags(c, &a.Exec)
	verdictFlags(c, &flags.Accept, &flags.JUnit)
	return c
}
