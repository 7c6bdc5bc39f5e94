package rebuild

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/engine/goruntime/counter"
	"github.com/locksim/locksim/internal/engine/lockname"
)

// Our own import paths.
var (
	rebuildPackage = reflect.TypeFor[plan]().PkgPath()
	counterPackage = reflect.TypeFor[counter.Table]().PkgPath()
	locksimModule  = strings.TrimSuffix(rebuildPackage, "/internal/engine/goruntime/rebuild")
)

// A listed is a package as go list describes it.
type listed struct {
	ImportPath, Dir, ForTest string
	Standard                 bool
	GoFiles, Imports, Deps   []string
	Module                   *struct {
		Path    string
		Main    bool
		Replace *struct{ Version string }
	}
}

// plainPath returns an import path without the test that the package is compiled for.
func plainPath(listedPath string) string {
	path, _, _ := strings.Cut(listedPath, " [")
	return path
}

// path returns the path by which -gcflags knows a package. External tests share the flags of the package under test.
func (l listed) path() string {
	if plainPath(l.ImportPath) == l.ForTest+"_test" {
		return l.ForTest
	}
	return plainPath(l.ImportPath)
}

func (l listed) isLocksim() bool { return l.Module != nil && l.Module.Path == locksimModule }

// isOwn reports whether a package is in the user's module or workspace, or in a folder that a replace names.
func (l listed) isOwn() bool {
	if l.Module == nil {
		return !l.Standard
	}
	inFolder := l.Module.Replace != nil && l.Module.Replace.Version == ""
	return l.Module.Main || inFolder
}

// hasLock reports whether a dependency has a function that would be counted.
func (l listed) hasLock() bool {
	instrumenter := counter.Instrumenter{Package: l.path(), Library: true}
	return slices.ContainsFunc(l.GoFiles, func(name string) bool {
		path := filepath.Join(l.Dir, name)
		text, _ := os.ReadFile(path) // what cannot be read or parsed is not counted
		if !lockname.Pattern.MatchString(l.path()) && !mentionsLocks(text) {
			return false
		}
		counted, _ := instrumenter.File(counter.Source{Path: path, Text: text})
		return counted != nil
	})
}

// mentionsLocks spares the parser the many files in which no declaration can be about locks.
func mentionsLocks(text []byte) bool {
	for line := range bytes.Lines(text) {
		if bytes.HasPrefix(line, []byte("func ")) && lockname.Pattern.Match(line) {
			return true
		}
	}
	return false
}

// countedKinds returns the kind of each package that gets counters, by its path. They are the user's own, and the lock
// libraries that those import. Whatever locksim itself imports gets none, so no server or client is compiled again.
// Nor does a test in which nothing reads the counters.
func countedKinds(all []listed, main string) map[string]string {
	spared, imported, read := map[string]bool{main: true}, map[string]bool{}, false
	for _, pkg := range all {
		reads := pkg.path() != rebuildPackage && slices.Contains(pkg.Imports, counterPackage)
		read = read || reads
		switch {
		case pkg.path() == main:
		case pkg.isLocksim():
			spared[pkg.path()] = true
			for _, path := range pkg.Deps {
				spared[plainPath(path)] = true
			}
		case pkg.isOwn():
			for _, path := range pkg.Imports {
				imported[plainPath(path)] = true
			}
		}
	}
	kinds := map[string]string{}
	for _, pkg := range all {
		switch {
		case !read, pkg.Standard, spared[pkg.path()]:
		case pkg.isOwn():
			kinds[pkg.path()] = ownKind
		case imported[pkg.path()] && pkg.hasLock():
			kinds[pkg.path()] = libraryKind
		}
	}
	return kinds
}

// countFlags returns the flags that ask for counters in a plan's build. There are none if it has nothing to count.
func (b builder) countFlags(ctx context.Context, p plan) ([]string, error) {
	tested := []string{b.self.pkg}
	if b.self.pkg == NamedFiles {
		tested = p.packages
	}
	all, err := b.list(ctx, p, append([]string{"-deps", "-test"}, tested...))
	if err != nil {
		return nil, err
	}
	usersFlags, err := b.compilerFlags(ctx, p)
	if err != nil {
		return nil, err
	}
	var flags []string
	for path, kind := range countedKinds(all, b.self.main()) {
		flags = append(flags, fmt.Sprintf("-gcflags=%s=%s %s%s,%s,%[1]s", path, usersFlags[path], countFlag, counter.ID(), kind))
	}
	slices.Sort(flags)
	return flags, nil
}

// compilerFlags returns the -gcflags that a plan gives each package, by its path. Only a package's last counts, so ours must repeat it.
func (b builder) compilerFlags(ctx context.Context, p plan) (map[string]string, error) {
	byPath := map[string]string{}
	for _, flag := range p.flags {
		value, ok := strings.CutPrefix(flag, "-gcflags=")
		if !ok {
			continue
		}
		value = strings.TrimSpace(value)
		patterns := p.packages
		if value != "" && !isFlag(value) {
			pattern, rest, _ := strings.Cut(value, "=")
			patterns, value = []string{strings.TrimSpace(pattern)}, rest
		}
		if slices.Equal(patterns, []string{"all"}) { // here it means every package of the build
			patterns = append([]string{"-deps", "-test"}, p.packages...)
		}
		matched, err := b.list(ctx, p, patterns)
		if err != nil {
			return nil, err
		}
		for _, pkg := range matched {
			byPath[pkg.path()] = value
		}
	}
	return byPath, nil
}

// listFlags are the flags that decide which packages and files a build has.
var listFlags = strings.Fields("asan mod modfile msan overlay race tags")

// list runs go list as a plan would run go.
func (b builder) list(ctx context.Context, p plan, args []string) ([]listed, error) {
	command := []string{"list", "-e", "-buildvcs=false", "-json=ImportPath,Dir,ForTest,Standard,GoFiles,Imports,Deps,Module"}
	for _, name := range listFlags {
		value := flagValue(p.flags, name)
		if value != "" {
			command = append(command, "-"+name+"="+value)
		}
	}
	var complaints strings.Builder
	cmd := b.tools.command(ctx, append(command, args...)...)
	cmd.Dir, cmd.Env, cmd.Stderr = p.dir, append(cmd.Env, p.env...), &complaints
	out, err := cmd.Output()
	if err != nil {
		return nil, fmt.Errorf("go list failed: %s", result{log: complaints.String()}.complaint())
	}
	var all []listed
	for decoder := json.NewDecoder(bytes.NewReader(out)); decoder.More(); {
		var pkg listed
		if err := decoder.Decode(&pkg); err != nil {
			return nil, fmt.Errorf("go list's output cannot be read: %w", err)
		}
		all = append(all, pkg)
	}
	return all, nil
}
