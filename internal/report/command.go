package report

import (
	"errors"
	"fmt"
	stdhtml "html"
	"io"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/report/html"
	"github.com/locksim/locksim/internal/search/seedfile"
)

var plainWord = regexp.MustCompile(`^[\w@%+=:,./-]+$`)

// Command writes a command line that a POSIX shell would split into args.
func Command(args ...string) string {
	words := make([]string, len(args))
	for i, arg := range args {
		words[i] = arg
		if !plainWord.MatchString(arg) {
			words[i] = "'" + strings.ReplaceAll(arg, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// Operand spells a path so that a command does not take it for a flag. A lone
// dash, for standard input, stays as it is.
func Operand(path string) string {
	if strings.HasPrefix(path, "-") && path != "-" {
		return "." + string(filepath.Separator) + path
	}
	return path
}

// Absolute spells a path so that it means the same in any folder, if the present one can be known.
func Absolute(path string) string {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return Operand(path)
	}
	return absolute
}

// WithInput adds to a command a here-document that gives it input, which must end with a newline.
// The delimiter is quoted and is no line of the input, so the shell passes every byte on as it is.
func WithInput(command string, input []byte) string {
	lines := strings.Split(string(input), "\n")
	end := "END"
	for n := 2; slices.Contains(lines, end); n++ {
		end = fmt.Sprint("END", n)
	}
	return fmt.Sprintf("%s <<'%s'\n%s%s", command, end, input, end)
}

// ReplayCommand returns a command that replays a seed, and needs no file. program starts simrun, and flags give a lock that it lacks.
func ReplayCommand(program []string, seed seedfile.File, flags ...string) string {
	return WithInput(Command(slices.Concat(program, []string{"replay", "-"}, flags)...), seedfile.Encode(seed))
}

var (
	commandOnPage = regexp.MustCompile(`<pre \w+="command"[^>]*>([^<]*)<`)
	replayCommand = regexp.MustCompile(`(?s)^(?:simrun|go run [^\n]*?) replay -(?: --exec .*?)? <<'END\d*'\n(.*\n)END\d*$`)
)

// SeedOnPage reads the schedule of a page's first finding out of its ReplayCommand, whose flags it ignores.
func SeedOnPage(in io.Reader) (seedfile.File, error) {
	page, err := io.ReadAll(io.LimitReader(in, html.MaxSize))
	if err != nil {
		return seedfile.File{}, err
	}
	shown := commandOnPage.FindSubmatch(page)
	if shown == nil {
		return seedfile.File{}, errors.New("it is not the report of a finding")
	}
	seed := replayCommand.FindStringSubmatch(stdhtml.UnescapeString(string(shown[1])))
	if seed == nil {
		return seedfile.File{}, errors.New("it has no schedule for this command: run the command that is on the page")
	}
	return seedfile.Decode(strings.NewReader(seed[1]))
}
