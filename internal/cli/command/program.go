package command

import (
	"os"
	"path/filepath"
	"regexp"
	"runtime/debug"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/cli"
	"github.com/locksim/locksim/internal/engine/goruntime/rebuild"
	"github.com/locksim/locksim/internal/report"
)

// program is how the user can call the running program again. own says that it is theirs, and not cmd/simrun.
func program(own bool) cli.Program {
	p, source := cli.Program{Published: []string{"simrun"}}, []string{simrunPackage()}
	if own {
		source = ownPackage()
		p.Published = slices.Concat([]string{"go", "run"}, source)
	}
	name := os.Args[0]
	switch {
	case byGoRun(name):
		p.Here = slices.Concat([]string{"go", "run"}, source)
		p.Anywhere = slices.Concat([]string{"go", "run", "-C", report.Absolute(".")}, source)
	case name == filepath.Base(name): // the shell found it in PATH
		p.Here, p.Anywhere = []string{name}, []string{name}
	default:
		p.Here, p.Anywhere = []string{name}, []string{report.Absolute(name)}
	}
	return p
}

// byGoRun reports whether a binary is in go's temporary folder or in its cache, where it does not last or follow its sources.
func byGoRun(path string) bool {
	return strings.Contains(path, "go-build") || cacheEntry.MatchString(filepath.Base(filepath.Dir(path)))
}

var cacheEntry = regexp.MustCompile(`^[0-9a-f]{64}-d$`)

// simrunPackage names cmd/simrun to go run, in the present folder.
func simrunPackage() string {
	const inCheckout = "./cmd/simrun"
	info, known := debug.ReadBuildInfo()
	_, err := os.Stat(inCheckout)
	switch {
	case err == nil || !known:
		return inCheckout
	case info.Main.Sum != "": // it was downloaded
		return info.Path + "@" + info.Main.Version
	}
	return info.Path
}

// ownPackage returns the arguments with which go run builds a user's program, in the present folder.
func ownPackage() (args []string) {
	info, known := debug.ReadBuildInfo()
	if !known {
		return []string{"."}
	}
	for _, setting := range info.Settings {
		if setting.Key == "-tags" {
			args = append(args, "-tags="+setting.Value)
		}
	}
	if info.Path != rebuild.NamedFiles {
		return append(args, info.Path)
	}
	dir, _ := filepath.Rel(report.Absolute("."), rebuild.MainDir()) // empty, and so the present folder, if it is not known
	return append(args, strings.TrimSuffix("./"+filepath.ToSlash(dir), "/."))
}
