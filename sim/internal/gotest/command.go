package gotest

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/locksim/locksim/internal/report"
)

// command returns the command that runs one of the test's subtests.
func (x *Test) command(subtest string, flags ...string) string {
	levels := strings.Split(x.Name, "/")
	if x.fuzzKeeper == nil { // a fuzz target's inputs have no names of ours
		levels = append(levels, subtest)
	}
	for i, level := range levels {
		levels[i] = "^" + regexp.QuoteMeta(level) + "$"
	}
	return report.Command(append([]string{"go", "test", "-run", strings.Join(levels, "/")}, flags...)...)
}

// searchCommand returns the command that repeats the search.
func (x *Test) searchCommand() string {
	flags := []string{fmt.Sprint("-rapid.seed=", x.Config.Seed), fmt.Sprint("-rapid.checks=", x.Config.Cases)}
	return x.command("search", flags...)
}

func (x *Test) replayCommand(seed string) string { return x.command(report.Stem(seed)) }
