package gotest

import (
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/report"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/seedfile"
	"github.com/locksim/locksim/sim/internal/workers"
)

// command returns the command that runs one of the test's subtests, from any folder.
func (x *Test) command(subtest string, flags ...string) string {
	name := x.Name
	if x.fuzzKeeper == nil { // a fuzz target's inputs have no names of ours
		name += "/" + subtest
	}
	return report.Command(slices.Concat([]string{"go", "test", "-C", workers.PackageDir}, selectFlags(name), flags)...)
}

// searchCommand returns the command that repeats the search.
func (x *Test) searchCommand() string {
	flags := []string{fmt.Sprint("-rapid.seed=", x.Config.Seed)}
	if x.Config.Finish == 0 {
		flags = append(flags, fmt.Sprint("-rapid.checks=", x.Config.Cases))
	}
	return x.command("search", flags...)
}

func (x *Test) replayCommand(seed string) string { return x.command(report.Stem(seed)) }

// pageCommand returns a command that replays f in any copy of the test's module. It names no file.
func (x *Test) pageCommand(f *search.Finding) string {
	goTest := slices.Concat([]string{"go", "test", importPath(), "-v"}, selectFlags(x.Name))
	return scheduleVariable + "=" + report.Command(string(seedfile.Encode(f.Seed))) + " " + report.Command(goTest...)
}

// selectFlags returns the flags with which go test builds and runs the named test.
func selectFlags(name string) (flags []string) {
	for _, setting := range buildInfo().Settings {
		if setting.Key == "-tags" {
			flags = append(flags, "-tags", setting.Value)
		}
	}
	return append(flags, "-run", workers.Pattern(name))
}

// importPath returns that of the package under test, or a dot if it has none.
func importPath() string {
	path := strings.TrimSuffix(buildInfo().Path, ".test")
	if path == "" || path == "command-line-arguments" {
		return "."
	}
	return path
}

func buildInfo() *debug.BuildInfo {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		return &debug.BuildInfo{}
	}
	return info
}
