package rebuild

import (
	"regexp"
	"slices"
	"strings"
)

// The go command's flags. Any other takes a value, and has no effect on the binary.
var (
	buildSwitches = strings.Fields("asan cover linkshared msan race trimpath")
	buildValues   = strings.Fields("asmflags buildmode covermode coverpkg fuzz gcflags installsuffix ldflags " +
		"mod modfile overlay pgo pkgdir tags toolexec")
	otherSwitches = strings.Fields("a artifacts benchmem buildvcs c failfast fullpath json modcacherw n short v work x")
	// With one of these go test keeps the binary, and so links it with debug information.
	keepingFlags = strings.Fields("blockprofile cpuprofile memprofile mutexprofile o")
)

// A commandLine is the part of a go command's arguments that decides what binary it builds.
type commandLine struct {
	flags    []string // each as -name=value
	packages []string
	keeps    bool // it has one of keepingFlags
}

// parse reads the arguments that follow go's verb. Only go test has flags after its packages.
func parse(args []string, test bool) commandLine {
	var line commandLine
	for len(args) > 0 && !endsFlags(args[0]) {
		switch {
		case isFlag(args[0]):
			args = line.takeFlag(args, test)
		case line.packages != nil:
			return line
		case test:
			line.packages, args = takeWhile(args, func(arg string) bool { return !isFlag(arg) })
		case isGoFile(args[0]):
			line.packages, _ = takeWhile(args, isGoFile)
			return line
		default:
			line.packages = args[:1]
			return line
		}
	}
	return line
}

// takeFlag reads the flag that args begins with, and returns the arguments after it.
func (line *commandLine) takeFlag(args []string, test bool) []string {
	name, value, hasValue := strings.Cut(strings.TrimLeft(args[0], "-"), "=")
	name, args = strings.TrimPrefix(name, "test."), args[1:]
	isSwitch := slices.Contains(buildSwitches, name) || slices.Contains(otherSwitches, name)
	builds := slices.Contains(buildSwitches, name) || slices.Contains(buildValues, name)
	switch {
	case hasValue:
	case isSwitch || len(args) == 0:
		value = "true"
	case builds || !isFlag(args[0]): // a flag of the test's own may be a switch
		value, args = args[0], args[1:]
	}
	switch {
	case name == "coverprofile" && test:
		line.flags = append(line.flags, "-cover=true")
	case builds:
		line.flags = append(line.flags, "-"+name+"="+value)
	case slices.Contains(keepingFlags, name):
		line.keeps = true
	}
	return args
}

func isFlag(arg string) bool    { return strings.HasPrefix(arg, "-") }
func isGoFile(arg string) bool  { return strings.HasSuffix(arg, ".go") }
func endsFlags(arg string) bool { return arg == "--" || arg == "-args" || arg == "--args" }

func takeWhile(args []string, wanted func(string) bool) (taken, rest []string) {
	n := 0
	for n < len(args) && wanted(args[n]) {
		n++
	}
	return args[:n], args[n:]
}

var quotedWord = regexp.MustCompile(`'([^']*)'|"([^"]*)"|(\S+)`)

// splitQuoted splits GOFLAGS as go does: at spaces, except in a word that begins with a quote.
func splitQuoted(text string) []string {
	var words []string
	for _, match := range quotedWord.FindAllStringSubmatch(text, -1) {
		words = append(words, match[1]+match[2]+match[3])
	}
	return words
}

// flagValue returns the value that counts, which is the last, of a flag among a commandLine's.
func flagValue(flags []string, name string) string {
	for _, flag := range slices.Backward(flags) {
		if value, ok := strings.CutPrefix(flag, "-"+name+"="); ok {
			return value
		}
	}
	return ""
}
