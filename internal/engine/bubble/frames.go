package bubble

import (
	"iter"
	"regexp"
	"runtime"
	"strings"
)

// A GoroutineID names a goroutine in a stack dump, inside a bubble or outside.
type GoroutineID string

// CurrentID returns the calling goroutine's id. It does not stop the world.
func CurrentID() GoroutineID {
	var header [64]byte
	return idOf(string(header[:runtime.Stack(header[:], false)]))
}

func idOf(entry string) GoroutineID {
	id, _, _ := strings.Cut(strings.TrimPrefix(entry, "goroutine "), " ")
	return GoroutineID(id)
}

// A Frame is one call on a stack, with nothing that differs from run to run.
type Frame struct {
	Function string // with its package's path
	Place    string // file:line
}

// framePattern matches a function with its arguments, and the line below it. It
// does not match the "created by" at the end of an entry, which has no arguments.
var framePattern = regexp.MustCompile(`(?m)^(\S.*)\([^()]*\)\n\t(.+?:\d+)(?: .*)?$`)

// Stacks returns the frames of every goroutine, innermost first. It stops the world.
func Stacks() map[GoroutineID][]Frame {
	stacks := map[GoroutineID][]Frame{}
	for header, frames := range Goroutines() {
		stacks[idOf(header)] = frames
	}
	return stacks
}

// Goroutines is like Stacks, and yields each goroutine's frames with the line that heads them in a dump.
func Goroutines() iter.Seq2[string, []Frame] {
	return func(yield func(string, []Frame) bool) {
		for entry := range strings.SplitSeq(dumpStacks(), "\n\n") {
			var frames []Frame
			for _, match := range framePattern.FindAllStringSubmatch(entry, -1) {
				frames = append(frames, Frame{Function: match[1], Place: match[2]})
			}
			header, _, _ := strings.Cut(entry, "\n")
			if !yield(header, frames) {
				return
			}
		}
	}
}
