package command

import (
	"github.com/spf13/cobra"

	"github.com/locksim/locksim/internal/cli"
)

func matrixCommand(a *cli.App) *cobra.Command {
	var flags cli.MatrixFlags
	c := &cobra.Command{
		Use:   "matrix [PROTOCOL...]",
		Short: "Show which properties break, by protocol and by kind of fault",
		Long: `matrix runs one search for each protocol and each column of faults. With no protocol it
takes all whose servers are installed. Any broken promise gives exit status 1.
It also writes matrix.html in --out, where each break opens its minimal counterexample.

In --faults, commas part columns, and + joins kinds in one column. "client" is a column
for each client fault. "all" is the default columns, and stall, restart and failover.`,
		Example: examples(a, "matrix", "matrix LOCK --faults pause,delay+reset"),
	}
	f := c.Flags()
	faults := f.String("faults", "", "the `columns` "+defaultFaults("none,client,reject,compact,jump"))
	cases := f.Int("cases", 0, "cases for each cell (default: every single fault, and every pair in a column that mixes kinds)")
	f.Uint64Var(&flags.Seed, "seed", 1, "the seed of the searches")
	f.BoolVar(&flags.Markdown, "markdown", false, "print Markdown")
	f.BoolVar(&flags.NoPage, "no-page", false, "write no page and minimise no pitfall, which is quicker")
	deploymentFlags(c, &a.Deployment)
	c.RunE = func(c *cobra.Command, names []string) error {
		flags.Faults, flags.Cases = given(c, "faults", faults), given(c, "cases", cases)
		return a.Matrix(c.Context(), names, flags)
	}
	return c
}
