package main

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
that simrun wrote, it runs the schedule of that page's first finding.`,
		Example: `  simrun replay testdata/seeds/etcd-cas-data-pause.yaml
  simrun replay testdata/seeds/etcd-cas-data-pause.yaml --protocol etcd-cas-fenced
  simrun replay short-ttl.yaml --clock wall
  simrun replay report.html
  simrun replay lease-pause.yaml --exec 'python3 adapter.py' --server redis`,
		Args: takes(1, 1, "one schedule file"),
		RunE: func(c *cobra.Command, args []string) error { return a.Replay(c.Context(), args[0], flags) },
	}
	c.Flags().StringVar(&flags.Protocol, "protocol", "", "run it on this lock, and not the file's")
	c.Flags().StringVar(&flags.Clock, "clock", "", "simulated or wall (default: the file's)")
	c.Flags().StringVar(&flags.Workload, "workload", "", "counter, inventory, transfer or upload (default: the file's)")
	execFlags(c, &a.Exec)
	verdictFlags(c, &flags.Accept, &flags.JUnit)
	return c
}
