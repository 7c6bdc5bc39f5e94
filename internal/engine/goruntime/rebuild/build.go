package rebuild

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/natefinch/atomic"

	"github.com/locksim/locksim/internal/engine/goruntime"
	"github.com/locksim/locksim/internal/engine/goruntime/patch"
)

const notice = "compiling this program and its dependencies again, on a Go runtime patched for simulation.\n" +
	"That can take a minute or a few, and is cached. " + goruntime.Variable + "=stock turns it off."

// findOrBuild returns the path of a program's patched build. Of the processes that want the same one, one builds it.
func findOrBuild(ctx context.Context, store cache, self program, say func(string)) (string, error) {
	// The program contains the patch, so its ID covers that too.
	home := store.entry("program", self.id, fmt.Sprint(self.counted))
	if home.use() {
		return home.binary(), nil
	}
	unlock, err := home.lock(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	if home.use() {
		return home.binary(), nil
	}
	defer store.trim(home, sizeLimit)

	scratch, err := home.newScratch()
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(scratch)
	tools, err := findToolchain(ctx)
	if err != nil {
		return "", cmp.Or(context.Cause(ctx), err)
	}
	b := builder{store: store, self: self, tools: tools, scratch: scratch, say: say}
	return home.binary(), b.build(ctx, home)
}

// A builder makes one program's patched build.
type builder struct {
	store   cache
	self    program
	tools   toolchain
	scratch string
	say     func(string)
}

func (b builder) build(ctx context.Context, home entry) error {
	proven, err := b.prove(ctx, plans(b.self, b.tools))
	if err != nil {
		return err
	}
	binary, uncounted, err := b.compileCounted(ctx, proven)
	if err != nil {
		return err
	}
	// A source may have been edited while the compiler ran.
	if _, err := b.prove(ctx, []plan{proven}); err != nil {
		return err
	}
	if err := os.WriteFile(home.uncountedFile(), []byte(uncounted), 0o600); err != nil {
		return cacheError(err)
	}
	return home.fill(binary, fmt.Sprintf("%s %s %q %t\n", b.self.main(), b.tools.GOROOT, proven, b.self.counted))
}

func (b builder) run(p plan) run {
	return run{plan: p, tools: b.tools, main: b.self.main(), scratch: b.scratch}
}

// prove returns the first plan that would give the running program, from the sources as they are now.
func (b builder) prove(ctx context.Context, candidates []plan) (plan, error) {
	builtAnother, complaint := false, ""
	for _, p := range candidates {
		stock, err := b.run(p).do(ctx)
		if err != nil || stock.id == b.self.id {
			return p, err
		}
		builtAnother = builtAnother || stock.id != ""
		complaint = cmp.Or(complaint, stock.complaint())
	}
	if !builtAnother {
		return plan{}, fmt.Errorf("the sources of %s cannot be found or built from here: %s", b.self.pkg, complaint)
	}
	changed := "sources"
	if setting(b.self, "vcs") != "" { // the commit is compiled in, and so is whether any file differs from it
		changed = "sources or their status in " + setting(b.self, "vcs")
	}
	return plan{}, fmt.Errorf("the program's %s have changed since it was built, or it was built with "+
		"a flag that it does not record, such as -modfile, -overlay or -coverpkg", changed)
}

// compile builds a plan with the patch and some more flags, and returns the path of the binary.
// Processes that share a standard library compile one at a time, and then link side by side.
func (b builder) compile(ctx context.Context, p plan, more ...string) (string, error) {
	shared := b.store.entry("library", b.tools.GOROOT, patch.ID(), setting(b.self, "-race"), setting(b.self, "-trimpath"))
	unlock, err := shared.lock(ctx)
	if err != nil {
		return "", err
	}
	defer unlock()
	failure := b.failureFile(p)
	reason, err := os.ReadFile(failure)
	if err == nil {
		return "", fmt.Errorf("%s. To try again, delete %s", reason, failure)
	}

	r := b.run(p)
	r.tools, err = b.tools.overlayable(string(shared))
	if err != nil {
		return "", cacheError(err)
	}
	replacements, err := writeOverlay(b.scratch, r.tools, p)
	if err != nil {
		return "", err
	}
	r.flags = slices.Concat(p.flags, more, []string{"-overlay=" + replacements})
	r.output = filepath.Join(b.scratch, "binary")
	r.onLink = unlock
	r.onCompile = b.announcer()
	patched, err := r.do(ctx)
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(r.output); err != nil {
		return "", b.explain(patched, failure)
	}
	return r.output, nil
}

// announcer returns a function to call for each package that is compiled. It gives
// the notice once it is plain that this is a first build, and not one after an edit.
func (b builder) announcer() func(pkg string) {
	const many = 25
	announce, compiled := sync.OnceFunc(func() { b.say(notice) }), map[string]bool{}
	return func(pkg string) {
		compiled[pkg] = true
		if pkg == "runtime" || len(compiled) >= many {
			announce()
		}
	}
}

func (b builder) isStandard(pkg string) bool {
	_, err := os.Stat(filepath.Join(b.tools.GOROOT, "src", pkg))
	return err == nil
}

// failureFile returns the file that says, if it exists, why the patch does not compile under a plan.
func (b builder) failureFile(p plan) string {
	own, _ := userOverlay(p) // writeOverlay reports the error
	settings := fmt.Sprint(p.flags, own, setting(b.self, "CGO_ENABLED"), setting(b.self, "GOARCH"))
	return b.store.entry("failure", b.tools.GOROOT, b.self.info.GoVersion, patch.ID(), settings).file("reason")
}

const noBuild = "the program does not build with the patch: "

var compileError = regexp.MustCompile(`(?m)^# (\S+).*\n.*?([^/\n]+\.go:\d+:.*)`)

// explain returns why a build with the patch gave no binary. If the compiler refused the standard
// library, it records that in the failure file. Any other cause, such as a full disk, may pass.
func (b builder) explain(patched result, failure string) error {
	match := compileError.FindStringSubmatch(patched.log)
	if match == nil || !b.isStandard(match[1]) {
		return errors.New(noBuild + patched.complaint())
	}
	reason := fmt.Sprintf("the patch does not compile with %s: %s/%s", b.tools.GOVERSION, match[1], match[2])
	// If it cannot be recorded, the next run finds it out again.
	_ = os.MkdirAll(filepath.Dir(failure), 0o700)
	_ = atomic.WriteFile(failure, strings.NewReader(reason))
	return errors.New(reason)
}
