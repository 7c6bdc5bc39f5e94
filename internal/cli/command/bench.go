package command

import (
	"github.com/spf13/cobra"

	"github.com/locksim/locksim/internal/cli"
)

func benchCommand(a *cli.App) *cobra.Command {
	c := &cobra.Command{
		Use:   "bench [PROTOCOL...]",
		Short: "Measure latency, throughput and fairness on the wall clock",
		Long: `bench measures the named protocols on real time against stock servers, and checks the
histories. With none named it takes each sound recipe, or each lock of your own. It takes
about a quarter of a minute for each. Keep the machine idle.`,
		Example: examples(a, "bench LOCK --contenders 1,4,16,64 --time 5s --json"),
	}
	contenders := c.Flags().IntSlice("contenders", []int{1, 10, 100}, "the numbers of contenders, from 1 to 100")
	window := c.Flags().String("time", "2s", "how `long` to measure at each number")
	serverConfigFlag(c, &a.Deployment)
	c.RunE = func(c *cobra.Command, names []string) error { return a.Bench(c.Context(), names, *contenders, *window) }
	return c
}
