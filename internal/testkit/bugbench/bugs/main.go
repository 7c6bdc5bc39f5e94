// Command bugs is the part of the bug benchmark that makes no search. Run it from the root of the module:
//
//	bugs mutants      lists the mutants
//	bugs overlay DIR  writes the mutants' build in DIR, and prints the path for go's -overlay flag
//	bugs report DIR   prints the tables of the results in DIR
package main

import (
	"errors"
	"fmt"
	"os"

	"github.com/locksim/locksim/internal/testkit/bugbench/mutate"
	"github.com/locksim/locksim/internal/testkit/bugbench/results"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "bugs:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	mutants, err := mutate.All(".")
	switch {
	case err != nil:
		return err
	case len(args) == 1 && args[0] == "mutants":
		for _, m := range mutants {
			fmt.Printf("%s\t%s\n", m.ID, m.Diff)
		}
		return nil
	case len(args) == 2 && args[0] == "overlay":
		path, err := mutate.Overlay(".", args[1], mutants)
		fmt.Println(path)
		return err
	case len(args) == 2 && args[0] == "report":
		return report(args[1], mutants)
	}
	return errors.New("usage: bugs mutants | overlay DIR | report DIR")
}

func report(dir string, mutants []mutate.Mutant) error {
	records, err := results.Read(dir)
	if err != nil {
		return err
	}
	harmless, err := mutate.Harmless()
	if err != nil {
		return err
	}
	diffs := map[string]string{}
	for _, m := range mutants {
		diffs[m.ID] = m.Diff
	}
	fmt.Print(results.Report(records, diffs, harmless))
	return nil
}
