package main

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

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
		if len(args) < least || most > 0 && len(args) > most {
			return fmt.Errorf("%s takes %s. For example:\n%s", c.Name(), what, c.Example)
		}
		return nil
	}
}

func suggestFlag(c *cobra.Command, err error) error {
	var unknown *pflag.NotExistError
	if !errors.As(err, &unknown) {
		return err
	}
	var names []string
	c.Flags().VisitAll(func(f *pflag.Flag) { names = append(names, "--"+f.Name) })
	if _, nearest := text.Find("flag", "--"+unknown.GetSpecifiedName(), names); nearest != nil {
		return nearest
	}
	return err
}

func verdictFlags(c *cobra.Command, accept *[]string, junit *string) {
	c.Flags().StringSliceVar(accept, "accept", nil, "the `ids` of known findings, such as lease:delay+reset, which then do not fail")
	c.Flags().StringVar(junit, "junit", "", "also write the results to this `file` as JUnit XML")
}
