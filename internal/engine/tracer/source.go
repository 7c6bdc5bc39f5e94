package tracer

import (
	"fmt"
	"os"
	"path"
	"path/filepath"
	"reflect"
	"regexp"
	"runtime"
	"strconv"
	"strings"
	"sync"

	"github.com/locksim/locksim/internal/engine/bubble"
	"github.com/locksim/locksim/internal/engine/lockname"
)

// A goroutine is what its stack says of one goroutine.
type goroutine struct {
	id string
	// label is the number, from 1, of the call that it is in or was started by.
	label int
	// source is as in a trace.Origin. inClient says that it has called on into another library.
	source   []string
	inClient bool
	// step is the loop's step in which it wrote, if it is a packet's writer.
	step int
	// handed is the call that a child process was being given as it wrote, if it was.
	handed *Call
}

const labelKey = "locksim_call"

var headerPattern = regexp.MustCompile(`^goroutine (\d+) (?:.*` + labelKey + `\W+(\d+))?`)

// showLabels has Go print each goroutine's labels with its stack, which is the only way to read them.
func showLabels() {
	const setting = "tracebacklabels=1"
	settings := os.Getenv("GODEBUG")
	if !strings.Contains(settings, setting) {
		_ = os.Setenv("GODEBUG", strings.TrimSuffix(setting+","+settings, ",")) // fails only for a bad name or a NUL
	}
}

func parseHeader(stack string) (g goroutine) {
	match := headerPattern.FindStringSubmatch(stack)
	if match != nil {
		g.id = match[1]
		g.label, _ = strconv.Atoi(match[2]) // it is digits, or empty for none
	}
	return g
}

func currentHeader() goroutine {
	var header [200]byte
	return parseHeader(string(header[:runtime.Stack(header[:], false)]))
}

// callerSource returns the lock's frames on the calling goroutine's stack.
func (t *Tracer) callerSource() []string {
	var callers [96]uintptr
	counters := callers[:runtime.Callers(1, callers[:])]
	key := fmt.Sprint(counters)
	t.mu.Lock()
	defer t.mu.Unlock()
	source, known := t.stacks[key]
	if known {
		return source
	}
	var stack []bubble.Frame
	frames := runtime.CallersFrames(counters)
	for more := true; more; {
		var frame runtime.Frame
		frame, more = frames.Next()
		stack = append(stack, bubble.Frame{Function: frame.Function, Place: fmt.Sprint(frame.File, ":", frame.Line)})
	}
	t.stacks[key] = Source(stack)
	return t.stacks[key]
}

// allGoroutines returns those that a call is on, or has started. It stops the world.
func allGoroutines() (all []goroutine) {
	for header, frames := range bubble.Goroutines() {
		g := parseHeader(header)
		if g.label == 0 {
			continue
		}
		g.source = Source(frames)
		frame, found := innermost(frames)
		g.inClient = found && !isLocks(frame)
		all = append(all, g)
	}
	return all
}

// innermost returns the first frame of a stack that is neither Go's nor the simulator's.
func innermost(stack []bubble.Frame) (_ bubble.Frame, found bool) {
	for _, frame := range stack {
		if !isStandard(frame) && !isSimulator(frame) {
			return frame, true
		}
	}
	return bubble.Frame{}, false
}

// Caller returns the file:line from which a stack called into Go or the simulator, if that is in the lock's own code.
func Caller(stack []bubble.Frame) string {
	frame, found := innermost(stack)
	if !found || !isLocks(frame) {
		return ""
	}
	return shortPlace(frame)
}

const maxFrames = 4

// Source returns the innermost few of the lock's own frames in a stack, as file:line.
func Source(stack []bubble.Frame) (source []string) {
	for _, frame := range stack {
		if len(source) < maxFrames && !isStandard(frame) && !isSimulator(frame) && isLocks(frame) {
			source = append(source, shortPlace(frame))
		}
	}
	return source
}

// isLocks tells the lock's code from its client's. It is the user's own code, and those functions
// of a dependency whose package, type or name says that they are about locks.
func isLocks(frame bubble.Frame) bool {
	dependency := strings.Contains(frame.Place, "@v") || strings.Contains(frame.Place, "/vendor/")
	return !dependency || lockname.Pattern.MatchString(path.Base(frame.Function)) || strings.HasPrefix(frame.Function, module)
}

// module is locksim's own path, with its last slash.
var module = strings.TrimSuffix(reflect.TypeFor[Tracer]().PkgPath(), "internal/engine/tracer")

func isSimulator(frame bubble.Frame) bool {
	own, ours := strings.CutPrefix(frame.Function, module)
	inside := strings.HasPrefix(own, "internal/") || strings.HasPrefix(own, "sim.") || strings.HasPrefix(own, "sim/")
	return ours && inside && !strings.Contains(frame.Place, "_test.go:")
}

// standardFolder is where the standard library's files are. It is empty in a build with -trimpath.
var standardFolder = sync.OnceValue(func() string {
	counter := reflect.ValueOf(strings.Repeat).Pointer()
	file, _ := runtime.FuncForPC(counter).FileLine(counter)
	return strings.TrimSuffix(file, "strings/strings.go")
})

func isStandard(frame bubble.Frame) bool {
	if standardFolder() != "" {
		return strings.HasPrefix(frame.Place, standardFolder())
	}
	host, _, _ := strings.Cut(frame.Place, "/")
	return !strings.Contains(host, ".")
}

// shortPlace gives a frame's file from the working folder if it is in that folder's
// module, and otherwise by its package. Either is the same on every machine.
func shortPlace(frame bubble.Frame) string {
	folder, _ := os.Getwd()
	fromRoot, err := filepath.Rel(moduleRoot(folder), frame.Place)
	builtIn := strings.HasPrefix(frame.Function, module+"protocols/") && !strings.Contains(frame.Place, "_test.go:")
	if err == nil && filepath.IsLocal(fromRoot) && !builtIn && !strings.Contains(frame.Place, "@v") {
		relative, _ := filepath.Rel(folder, frame.Place)
		return filepath.ToSlash(relative)
	}
	parent, function := path.Split(frame.Function)
	name, _, _ := strings.Cut(function, ".")
	return strings.TrimPrefix(parent+strings.TrimSuffix(name, "_test"), module) + "/" + path.Base(frame.Place)
}

// moduleRoot returns the nearest folder with a go.mod, from a given one up, or "".
func moduleRoot(folder string) string {
	for ; folder != filepath.Dir(folder); folder = filepath.Dir(folder) {
		if _, err := os.Stat(filepath.Join(folder, "go.mod")); err == nil {
			return folder
		}
	}
	return ""
}
