package command

import (
	"context"
	"io"

	"github.com/spf13/cobra"

	"github.com/locksim/locksim/internal/cli"
	"github.com/locksim/locksim/internal/search"
)

func runCommand(a *cli.App) *cobra.Command {
	var flags cli.RunFlags
	c := &cobra.Command{
		Use:   "run PROTOCOL...",
		Short: "Search for schedules that break a lock",
		Long: `run reads off each protocol what it does, and tries every fault at every such point, and
then pairs of them. It says what it covered. It shrinks what it finds, and saves each
finding as it goes. After an interruption, the same command goes on from where it stopped.

The faults are pause, overrun, crash, skew, delay, reset, partition and cancel (together,
"client"), and jump, reject, compact, evict, stall, restart and failover. "none" and "all"
are lists too. A kind that you name must reach the lock, or the run is no pass.`,
		Example: examples(a, "run LOCK --first", "run LOCK --depth 2", "run LOCK --time 8h --seed 7 --shard 2/4 --junit results.xml"),
		Args: func(c *cobra.Command, names []string) error {
			if a.Exec.Given() || a.Own() {
				return nil
			}
			return Takes(1, 0, "the names of protocols, which simrun list shows")(c, names)
		},
	}
	f := c.Flags()
	faults := f.String("faults", "", "the `kinds` of fault to try "+defaultFaults("client,jump,reject,compact"))
	cases := f.Int("cases", search.DefaultCases,
		"cases for each protocol; by default more if depth 1 needs them, and 10 on the wall clock")
	depth := f.Int("depth", 0, "try every placement of up to `N` faults, from 0 to 3, however long that takes")
	limit := f.String("time", "", "search for this `long` in all, such as 90s or 8h")
	seed := f.Uint64("seed", 0, "the seed (default: a new one)")
	f.StringVar(&flags.Clock, "clock", "simulated", "simulated, or wall for real time and stock servers")
	f.StringVar(&flags.Workload, "workload", "counter", "counter, inventory, transfer or upload")
	f.StringVar(&flags.Shard, "shard", "", "run part `I/N` of the cases, with I from 1; see merge")
	f.BoolVar(&flags.First, "first", false, "stop at the first broken promise")
	deploymentFlags(c, &a.Deployment)
	execFlags(c, &a.Exec)
	f.BoolVar(&flags.Resume, "resume", false, "for a lock in another process, go on from where the same command stopped")
	f.StringVar(&flags.Regressions, "regressions", "", "first replay the schedules in this `folder`, and save there those that fail")
	tied := f.Bool("until-stdin-closes", false, "stop when standard input closes, as it does if the caller dies")
	verdictFlags(c, &flags.Accept, &flags.JUnit)
	c.RunE = func(c *cobra.Command, names []string) error {
		flags.Faults, flags.Time = given(c, "faults", faults), given(c, "time", limit)
		flags.Cases, flags.Seed = given(c, "cases", cases), given(c, "seed", seed)
		flags.Depth = given(c, "depth", depth)
		ctx, cancel := context.WithCancel(c.Context())
		defer cancel()
		if *tied {
			go func() {
				defer cancel()
				_, _ = io.Copy(io.Discard, a.Stdin)
			}()
		}
		return a.Run(ctx, names, flags)
	}
	return c
}
