package rebuild

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// A plan is a go command that may have built the running program.
type plan struct {
	dir      string
	env      []string // added to our own
	verb     []string
	flags    []string // each as -name=value
	packages []string
}

// The ways to link a binary. Those that run it leave out debug information, and so give another build ID.
var (
	goTest     = []string{"test", "-vet=off", "-count=1"}
	goTestKeep = []string{"test", "-vet=off", "-c", "-o", os.DevNull}
	goRun      = []string{"run", "-exec", reportCached}
	goBuild    = []string{"build", "-o", os.DevNull}
	goInstall  = []string{"install"}
)

// plans returns the commands that may have built a program, the likeliest first.
func plans(p program, tools toolchain) []plan {
	base := parse(splitQuoted(tools.GOFLAGS), p.test)
	stamped := "-buildvcs=false"
	if setting(p, "vcs") != "" {
		stamped = "-buildvcs=true"
	}
	base.flags = append(base.flags, stamped)

	parent, ok := parentCommand()
	switch {
	case ok && p.test && parent.args[0] == "test":
		return repeated(p, parent, base)
	case ok && !p.test:
		// Its own exec may have made this program the child of a command that built another.
		return append(repeated(p, parent, base), inferredPrograms(p, base)...)
	case p.test:
		return inferredTests(p, base)
	}
	return inferredPrograms(p, base)
}

// repeated returns the plans that repeat the go command that started us.
func repeated(p program, parent process, base commandLine) []plan {
	line := parse(parent.args[1:], p.test)
	whole := plan{
		dir:      parent.dir,
		env:      []string{"PWD=" + lookup(parent.env, "PWD")}, // the folder's name, links and all, is compiled in
		verb:     goTest,
		flags:    slices.Concat(base.flags, line.flags),
		packages: line.packages,
	}
	switch {
	case !p.test:
		whole.verb = goRun
	case line.keeps || base.keeps:
		whole.verb = goTestKeep
	}
	if !p.test || p.pkg == NamedFiles {
		return []plan{whole}
	}
	// The other packages count only under such flags as -coverpkg and -gcflags, and are slow to load.
	alone := whole
	alone.packages = []string{p.pkg}
	return []plan{alone, whole}
}

// inferredTests returns plans for a test that go test did not start itself.
func inferredTests(p program, base commandLine) []plan {
	// Build information has neither the mode of coverage nor whether the test is built for fuzzing.
	variants := [][]string{nil}
	if setting(p, "-cover") != "" {
		variants = append(variants, []string{"-covermode=atomic"}, []string{"-covermode=count"})
	}
	if testFlag("fuzz") != "" {
		variants = append(variants, []string{"-fuzz=."})
	}
	var all []plan
	for _, guess := range inferred(p, base, nearby(p), goTestKeep, goTest) {
		for _, extra := range variants {
			variant := guess
			variant.flags = slices.Concat(guess.flags, extra)
			all = append(all, variant)
		}
	}
	return all
}

// inferredPrograms returns plans for a program that is not a test.
func inferredPrograms(p program, base commandLine) []plan {
	dirs := nearby(p)
	if p.info.Main.Sum == "" {
		return inferred(p, base, append([]string{MainDir()}, dirs...), goBuild, goRun)
	}
	// Its module was downloaded, either for itself or as a requirement of another.
	required := inferred(p, base, dirs, goBuild, goRun)
	p.pkg += "@" + p.info.Main.Version
	return append(inferred(p, base, []string{"/"}, goInstall, goRun), required...)
}

// nearby returns the folders from which go may find a program's package, if nothing says where it is.
func nearby(p program) []string {
	dir, _ := os.Getwd() // if it fails, inferred drops the empty name
	return []string{dir, filepath.Dir(p.executable)}
}

// inferred returns a plan for each folder and verb, with the settings that the program records.
func inferred(p program, base commandLine, dirs []string, verbs ...[]string) []plan {
	flags, env := slices.Clone(base.flags), []string(nil)
	for _, s := range p.info.Settings {
		pair := s.Key + "=" + s.Value
		switch {
		case pair == "-buildmode=exe": // it stands for the default, which has another build ID
		case isFlag(s.Key):
			flags = append(flags, pair)
		case s.Key == strings.ToUpper(s.Key):
			env = append(env, pair)
		}
	}
	var all []plan
	for i, dir := range dirs {
		if !filepath.IsAbs(dir) || slices.Contains(dirs[:i], dir) {
			continue
		}
		for _, verb := range verbs {
			all = append(all, plan{dir, slices.Concat(env, []string{"PWD=" + dir}), verb, flags, []string{p.pkg}})
		}
	}
	return all
}

// setting returns the value of one of a program's build settings.
func setting(p program, key string) string {
	for _, s := range p.info.Settings {
		if s.Key == key {
			return s.Value
		}
	}
	return ""
}
