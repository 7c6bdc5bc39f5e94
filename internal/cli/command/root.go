package command

import (
	"cmp"
	"runtime"
	"runtime/debug"
	"strings"

	"github.com/spf13/cobra"

	"github.com/locksim/locksim/internal/cli"
	"github.com/locksim/locksim/internal/report"
)

// Statuses is the paragraph of the help on exit statuses.
const Statuses = `Exit status: 0, no promise broken; 1, a promise broken (for check, any property);
2, bad usage or input; 3, could not decide.`

// Root returns the commands that every catalogue has.
func Root(a *cli.App) *cobra.Command {
	root := &cobra.Command{
		Use:   "simrun",
		Short: "Show what a distributed lock does when things go wrong",
		Long: `This program runs its locks against real servers, on simulated time and under generated
faults, and checks what happened.

` + Statuses,
		Example:           examples(a, "list", "run LOCK --first"),
		Annotations:       map[string]string{cobra.CommandDisplayNameAnnotation: name(a)},
		Version:           version(),
		SilenceErrors:     true,
		SilenceUsage:      true,
		CompletionOptions: cobra.CompletionOptions{HiddenDefaultCmd: true},
	}
	shared := root.PersistentFlags()
	shared.BoolVar(&a.JSON, "json", false, "print one JSON document")
	shared.IntVar(&a.Workers, "workers", runtime.GOMAXPROCS(0), "worker processes; results do not depend on their number")
	shared.StringVar(&a.Out, "out", "locksim-out", "the `folder` for saved seeds, histories and reports")
	root.SetFlagErrorFunc(suggestFlag)
	root.AddCommand(
		listCommand(a), runCommand(a), replayCommand(a), checkCommand(a), matrixCommand(a),
		mergeCommand(a), doctorCommand(a), benchCommand(a),
	)
	return root
}

// name is what the help calls the program.
func name(a *cli.App) string {
	if a.Own() {
		return report.Command(a.Program.Here...)
	}
	return "simrun"
}

// examples returns a command's examples, given the arguments of each. LOCK stands for the catalogue's first.
func examples(a *cli.App, lines ...string) string {
	for i, line := range lines {
		lines[i] = "  " + name(a) + " " + strings.ReplaceAll(line, "LOCK", report.Command(a.Catalogue[0].Name))
	}
	return strings.Join(lines, "\n")
}

// released is the version of a released binary. The linker sets it, as .goreleaser.yaml asks.
var released string

func version() string {
	info, ok := debug.ReadBuildInfo()
	if !ok {
		info = &debug.BuildInfo{}
	}
	return cmp.Or(released, info.Main.Version, "(devel)")
}
