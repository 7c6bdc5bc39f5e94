package main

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

// takes requires from least to most arguments, or any number if most is zero.
func takes(least, most int, what string) cobra.PositionalArgs {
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

// verdictFlags adds --accept and --junit, which run, replay and merge share.
func verdictFlags(c *cobra.Command, accept *[]string, junit *string) {
	c.Flags().StringSliceVar(accept, "accept", nil, "the `ids` of known findings, such as lease:delay+reset, which then do not fail")
	c.Flags().StringVar(junit, "junit", "", "also write the results to this `file` as JUnit XML")
}

// execFlags adds --exec and --server, which run, replay and merge share.
func execFlags(c *cobra.Command, exec *cli.Exec) {
	c.Flags().StringVar(&exec.Command, "exec", "", "the shell `command` that starts an adapter, for a lock in any language")
	c.Flags().StringSliceVar(&exec.Servers, "server", nil, "the `name` of each server of that lock: etcd, mysql, postgres, redis or zookeeper")
}
