package rebuild

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/natefinch/atomic"

	"github.com/locksim/locksim/internal/engine/goruntime/counter"
)

// Counters are added between go and the compiler, where tool.sh stands. An overlay could not reach the
// module cache, and would move the user's own coverage; -cover leaves out tests' files, and prints.

// countFlag, among a package's -gcflags, asks for counters. The compiler never sees it, but go's cache
// does, and so keeps the package apart from a build without them. Its value is ID,KIND,IMPORTPATH.
const countFlag = "-locksim.count="

// The kinds of package that get counters.
const (
	ownKind     = "own"
	libraryKind = "library"
)

// wantsCounters reports whether the running test should have counters. They would distort
// a benchmark, and a fuzz target lists no lines.
func wantsCounters() bool {
	return !counter.Off() && testFlag("bench") == "" && testFlag("fuzz") == ""
}

// compileCounted is compile, with counters if the program should have them. If they
// cannot be added it compiles without them, and uncounted says why.
func (b builder) compileCounted(ctx context.Context, p plan) (binary, uncounted string, err error) {
	var flags []string
	if b.self.counted {
		flags, err = b.countFlags(ctx, p)
	}
	if err == nil {
		binary, err = b.compile(ctx, p, flags...)
		if err == nil || len(flags) == 0 {
			return binary, "", err
		}
	}
	uncounted = strings.TrimPrefix(err.Error(), noBuild)
	binary, err = b.compile(ctx, p)
	return binary, uncounted, err
}

// reportUncounted tells package counter why a rebuilt binary has no counters, if it should have had them.
func reportUncounted(executable string) {
	why, _ := os.ReadFile(entry(filepath.Dir(executable)).uncountedFile()) // no file is no reason
	if len(why) > 0 {
		counter.SetAbsent(errors.New(string(why)))
	}
}

// answerCount answers tool.sh, which has left the compiler's arguments in a folder and waits for a script.
// A package that cannot be given counters must fail to compile, or go would cache it as having them.
func (r run) answerCount(request string) {
	args, err := r.addCounters(request)
	script := "set -- " + shellWords(args...)
	if err != nil {
		script = "printf '%s\\n' " + shellWords(err.Error()) + " >&2; exit 1"
	}
	answer := filepath.Join(request, "answer")
	if err := atomic.WriteFile(answer, strings.NewReader(script)); err != nil {
		// On a full disk this takes no room. The compiler then refuses countFlag.
		_ = os.Symlink(os.DevNull, answer)
	}
}

func shellWords(words ...string) string {
	var quoted []string
	for _, word := range words {
		quoted = append(quoted, "'"+strings.ReplaceAll(word, "'", `'\''`)+"'")
	}
	return strings.Join(quoted, " ")
}

// addCounters writes a package's files, with counters, in a request's folder. It returns the command that compiles them.
func (r run) addCounters(request string) ([]string, error) {
	text, err := os.ReadFile(filepath.Join(request, "arguments"))
	if err != nil {
		return nil, err
	}
	words := strings.Split(strings.TrimSuffix(string(text), "\x00"), "\x00")
	dir, args := words[0], words[1:]
	at := slices.IndexFunc(args, func(arg string) bool { return strings.HasPrefix(arg, countFlag) })
	if at < 0 {
		return args, nil
	}
	_, value, _ := strings.Cut(args[at], ",")
	kind, pkg, _ := strings.Cut(value, ",")
	args = slices.Delete(args, at, at+1)
	names, err := overlaidNames(r.plan)
	if err != nil {
		return nil, err
	}

	instrumenter := counter.Instrumenter{Package: pkg, Library: kind == libraryKind}
	isSource := func(arg string) bool { return isGoFile(arg) || names[resolve(dir, arg)] != "" }
	for i := len(args) - 1; isSource(args[i]); i-- { // the files come last
		source, err := readSource(resolve(dir, args[i]))
		if err != nil {
			return nil, err
		}
		source.Name = cmp.Or(names[source.Path], source.Path)
		counted, err := instrumenter.File(source)
		if err == nil && counted != nil {
			args[i] = filepath.Join(request, fmt.Sprint(i, ".go"))
			err = os.WriteFile(args[i], counted, 0o600)
		}
		if err != nil {
			return nil, err
		}
	}
	declarations := instrumenter.Declarations()
	if declarations == nil {
		return args, nil
	}
	path := filepath.Join(request, "counters.go")
	return append(args, path), os.WriteFile(path, declarations, 0o600)
}

// overlaidNames returns, by its own path, the file that each file of a plan's overlay stands for.
func overlaidNames(p plan) (map[string]string, error) {
	own, err := userOverlay(p)
	names := map[string]string{}
	for name, backing := range own.Replace {
		names[resolve(p.dir, backing)] = name
	}
	return names, err
}

// coverHeader begins a file that go test -cover has written, and names the original.
var coverHeader = regexp.MustCompile(`^//line (.+):1:1\n`)

func readSource(path string) (counter.Source, error) {
	text, err := os.ReadFile(path)
	source := counter.Source{Path: path, Text: text, Original: text}
	header := coverHeader.FindSubmatch(text)
	covered := header != nil && strings.HasSuffix(path, ".cover.go") && !strings.HasSuffix(path, ".cgo1.cover.go")
	if covered {
		source.Path, source.Text = string(header[1]), bytes.TrimPrefix(text, header[0])
		source.Original, err = os.ReadFile(source.Path)
	}
	return source, err
}
