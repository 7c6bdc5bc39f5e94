package main

import (
	"github.com/spf13/cobra"

	"github.com/locksim/locksim/internal/cli"
)

func runCommand(a *cli.App) *cobra.Command {
	var flags cli.RunFlags
	c := &cobra.Command{
		Use:   "run PROTOCOL...",
		Short: "Search for schedules that break a lock",
		Long: `run tries generated schedules on each protocol. It shrinks what it finds, and saves each
finding as it goes. After an interruption, the same command goes on from where it stopped.

The faults are pause, overrun, crash, skew, delay, reset, partition and cancel (together,
"client"), and jump, stall, restart and failover. "none" and "all" are lists too.
A kind that you name must reach the lock, or the run is no pass.`,
		Example: `  simrun run etcd-cas etcd-cas-fenced --faults pause
  simrun run etcd-blind-delete --seed 7 --first
  simrun run redis-nx --faults failover
  simrun run zk-queue --time 8h --seed 7 --shard 2/4 --junit results.xml`,
		Args: takes(1, 0, "the names of protocols, which simrun list shows"),
	}
	f := c.Flags()
	faults := f.String("faults", "client,jump", "the `kinds` of fault to try")
	cases := f.Int("cases", cli.DefaultCases, "cases for each protocol; by default 10 on the wall clock, and more until each kind of fault has fired")
	limit := f.String("time", "", "search for this `long` in all, such as 90s or 8h")
	seed := f.Uint64("seed", 0, "the seed (default: a new one)")
	f.StringVar(&flags.Clock, "clock", "simulated", "simulated, or wall for real time and stock servers")
	f.StringVar(&flags.Workload, "workload", "counter", "counter, inventory, transfer or upload")
	f.StringVar(&flags.Shard, "shard", "", "run part `I/N` of the cases, with I from 1; see merge")
	f.BoolVar(&flags.First, "first", false, "stop at the first broken promise")
	verdictFlags(c, &flags.Accept, &flags.JUnit)
	c.RunE = func(c *cobra.Command, names []string) error {
		flags.Faults, flags.Time = given(c, "faults", faults), given(c, "time", limit)
		flags.Cases, flags.Seed = given(c, "cases", cases), given(c, "seed", seed)
		return a.Run(c.Context(), names, flags)
	}
	return c
}

func replayCommand(a *cli.App) *cobra.Command {
	var flags cli.ReplayFlags
	c := &cobra.Command{
		Use:   "replay FILE",
		Short: "Run a saved or typed schedule",
		Example: `  simrun replay testdata/seeds/etcd-cas-data-pause.yaml
  simrun replay testdata/seeds/etcd-cas-data-pause.yaml --protocol etcd-cas-fenced
  simrun replay short-ttl.yaml --clock wall`,
		Args: takes(1, 1, "one schedule file"),
		RunE: func(c *cobra.Command, args []string) error { return a.Replay(c.Context(), args[0], flags) },
	}
	c.Flags().StringVar(&flags.Protocol, "protocol", "", "run it on this lock, and not the file's")
	c.Flags().StringVar(&flags.Clock, "clock", "", "simulated or wall (default: the file's)")
	c.Flags().StringVar(&flags.Workload, "workload", "", "counter, inventory, transfer or upload (default: the file's)")
	verdictFlags(c, &flags.Accept, &flags.JUnit)
	return c
}

func mergeCommand(a *cli.App) *cobra.Command {
	var accept []string
	var junit string
	c := &cobra.Command{
		Use:     "merge FOLDER|FILE...",
		Short:   "Join the results of run --shard into what one machine would have given",
		Example: "  simrun merge out-1 out-2 out-3 --junit results.xml",
		Args:    takes(1, 0, "the shards' --out folders, or the shard-*.json files in them"),
		RunE:    func(c *cobra.Command, paths []string) error { return a.Merge(c.Context(), paths, accept, junit) },
	}
	verdictFlags(c, &accept, &junit)
	return c
}

func checkCommand(a *cli.App) *cobra.Command {
	var flags cli.CheckFlags
	c := &cobra.Command{
		Use:   "check [FILE]",
		Short: "Give the verdicts on a history",
		Long: `check reads a history in JSON Lines, or Jepsen's EDN or text, from FILE or from standard
input. It needs no server. Any broken property gives exit status 1.`,
		Example: `  simrun check locksim-out/etcd-cas-data-pause.jsonl
  simrun check history.edn --ttl 10s
  cat service-*.jsonl | simrun check -`,
		Args: takes(0, 1, "one history file, or - for standard input"),
	}
	lock := c.Flags().String("lock", "", "check only the lock of this `name`")
	c.RunE = func(c *cobra.Command, args []string) error {
		flags.Lock = given(c, "lock", lock)
		return a.Check(c.Context(), append(args, "-")[0], flags)
	}
	c.Flags().StringVar(&flags.TTL, "ttl", "", "the `lease` of each grant, where the file gives none")
	c.Flags().StringVar(&flags.Time, "time", "", "give up after this `long`, with unknown verdicts")
	return c
}
