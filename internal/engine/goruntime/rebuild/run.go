package rebuild

import (
	"bufio"
	"cmp"
	"context"
	_ "embed"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

//go:embed tool.sh
var toolScript []byte

// reportCached is what go run starts in place of a program that it has no need to link.
const reportCached = `/bin/sh -c 'echo "cached $0" >&3'`

// A run is one go command, which goes no further than the link.
type run struct {
	plan
	tools   toolchain
	main    string // the package to link
	scratch string // a folder for the command's files

	output    string           // where the binary goes; if empty, there is no link
	onCompile func(pkg string) // called for a package that was not in go's cache
	onLink    func()           // called when all is compiled
}

// A result is what a run came to. Go's exit status says nothing, because tool.sh always fails.
type result struct {
	id  string // the linkID of the binary, or empty if go did not get that far
	log string
}

func (r run) do(ctx context.Context) (result, error) {
	script := filepath.Join(r.scratch, "tool.sh")
	if err := os.WriteFile(script, toolScript, 0o600); err != nil {
		return result{}, cacheError(err)
	}
	steps, report, err := os.Pipe()
	if err != nil {
		return result{}, err
	}
	defer steps.Close()
	defer report.Close()

	toolexec := `-toolexec=/bin/sh "` + script + `" ` + flagValue(r.flags, "toolexec")
	cmd := r.tools.command(ctx, slices.Concat(r.verb, r.flags, []string{toolexec}, r.packages)...)
	cmd.Dir = r.dir
	cmd.Env = slices.Concat(cmd.Env, r.env, []string{
		"GOTMPDIR=" + r.scratch, "GOBIN=" + r.scratch, "LOCKSIM_MAIN=" + r.main, "LOCKSIM_OUTPUT=" + r.output,
	})
	cmd.ExtraFiles = []*os.File{report}
	cmd.WaitDelay = time.Second

	id := make(chan string)
	go func() { id <- r.follow(steps) }()
	log, err := cmd.CombinedOutput()
	fmt.Fprintln(report, "end") // a helper of go's may outlive it, and keep the pipe open
	return result{id: <-id, log: cmp.Or(string(log), fmt.Sprint(err))}, context.Cause(ctx)
}

// follow reads what tool.sh reports until the end, and returns the linkID if it was told one.
func (r run) follow(steps *os.File) (id string) {
	lines := bufio.NewScanner(steps)
	for lines.Scan() && lines.Text() != "end" {
		step, subject, _ := strings.Cut(lines.Text(), " ")
		switch step {
		case "compile":
			if r.onCompile != nil {
				r.onCompile(subject)
			}
		case "count":
			r.answerCount(subject)
		case "link":
			id = subject
			if r.onLink != nil {
				r.onLink()
			}
		case "cached":
			id, _ = linkID(subject) // a file that cannot be read proves nothing
		}
	}
	return id
}

// complaint returns the first line of the log that says what went wrong.
func (r result) complaint() string {
	for line := range strings.Lines(r.log) {
		line = strings.TrimSpace(line)
		heading := line == "" || strings.HasPrefix(line, "#")
		byScript := strings.HasSuffix(line, ": exit status 1")
		summary := strings.HasPrefix(line, "FAIL") || strings.HasPrefix(line, "?")
		if !heading && !byScript && !summary {
			return line
		}
	}
	return "go gave no reason"
}
