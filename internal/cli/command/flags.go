package command

import (
	"cmp"
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/locksim/locksim/internal/cli"
	"github.com/locksim/locksim/internal/text"
)

// given returns value if the flag was typed, and otherwise nil.
func given[T any](c *cobra.Command, name string, value *T) *T {
	if c.Flags().Changed(name) {
		return value
	}
	return nil
}

// Takes requires from least to most arguments, or any number if most is zero.
func Takes(least, most int, what string) cobra.PositionalArgs {
	return func(c *cobra.Command, args []string) error {
		tooMany := most > 0 && len(args) > most
		if len(args) < least || tooMany {
			return fmt.Errorf("%s takes %s. For example:\n%s", c.Name(), what, c.Example)
		}
		return nil
	}
}

// suggestFlag replaces the error for an unknown flag with one that names the nearest flag.
func suggestFlag(c *cobra.Command, err error) error {
	var unknown *pflag.NotExistError
	if !errors.As(err, &unknown) {
		return err
	}
	var names []string
	c.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
	_, suggestion := text.Find("flag", "--"+unknown.GetSpecifiedName(), names)
	return cmp.Or(suggestion, err)
}

// defaultFaults says in a flag's help which faults are tried besides those of a list.
func defaultFaults(list string) string {
	return "(default: " + list + ", with evict if the server's settings let it evict, and failover in a topology)"
}

// verdictFlags adds --accept and --junit, which run, replay and merge share.
func verdictFlags(c *cobra.Command, accept *[]string, junit *string) {
	c.Flags().StringSliceVar(accept, "accept", nil, "the `ids` of known findings, such as wrong-delete:release:DEL, which then do not fail")
	c.Flags().StringVar(junit, "junit", "", "also write the results to this `file` as JUnit XML")
}

// execFlags adds --exec and --server, which run, replay and merge share, if the program has them.
func execFlags(c *cobra.Command, exec *cli.Exec) {
	if exec.Known == nil {
		return
	}
	c.Flags().StringVar(&exec.Command, "exec", "", "the shell `command` that starts an adapter, for a lock in any language")
	c.Flags().StringSliceVar(&exec.Servers, "server", nil, "the `name` of each server of that lock: "+text.Join(exec.Choices(), ", "))
}

// deploymentFlags adds --topology and --server-config, which run, replay and matrix share.
func deploymentFlags(c *cobra.Command, d *cli.DeploymentFlags) {
	c.Flags().StringVar(&d.Topology, "topology", "", "run Redis or Valkey in the topology of this `name`: sentinel or cluster")
	serverConfigFlag(c, d)
}

// serverConfigFlag adds --server-config. bench has it alone, since a topology needs simulated time.
func serverConfigFlag(c *cobra.Command, d *cli.DeploymentFlags) {
	c.Flags().StringArrayVar(&d.Files, "server-config", nil,
		"a `file` of your own settings, in the server's format; give one for all the servers, or one for each")
}
