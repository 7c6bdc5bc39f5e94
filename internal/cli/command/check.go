package command

import (
	"github.com/spf13/cobra"

	"github.com/locksim/locksim/internal/cli"
)

func checkCommand(a *cli.App) *cobra.Command {
	var flags cli.CheckFlags
	c := &cobra.Command{
		Use:   "check [FILE]",
		Short: "Give the verdicts on a history",
		Long: `check reads a history in JSON Lines, or Jepsen's EDN or text, from FILE or from standard
input. It needs no server. Any broken property gives exit status 1.`,
		Example: examples(a, "check locksim-out/FINDING.jsonl", "check history.edn --ttl 10s"),
		Args:    Takes(0, 1, "one history file, or - for standard input"),
	}
	lock := c.Flags().String("lock", "", "check only the lock of this `name`")
	c.Flags().StringVar(&flags.TTL, "ttl", "", "the `lease` of each grant, where the file gives none")
	c.Flags().StringVar(&flags.Time, "time", "", "give up after this `long`, with unknown verdicts")
	c.RunE = func(c *cobra.Command, args []string) error {
		flags.Lock = given(c, "lock", lock)
		path := "-"
		if len(args) > 0 {
			path = args[0]
		}
		return a.Check(c.Context(), path, flags)
	}
	return c
}
