// Package guide_test follows docs/test-your-lock.md, with the code that is on the page.
package guide_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

var (
	// A listing whose first line names a file is that file.
	listing  = regexp.MustCompile("(?s)```go\n// shop/(\\S+)\n(.*?)```")
	commands = regexp.MustCompile("(?s)```sh\n(.*?)```")
	checkout = regexp.MustCompile("`(go mod edit -replace \\S+=PATH)`")
	pin      = regexp.MustCompile("(?s)```sh\n(go mod edit -replace .*?)```")
	output   = regexp.MustCompile("(?s)```text\n(.*?)```")
	schedule = regexp.MustCompile(`(?s)( +version: 3\n.*?\n)\n +schedule +(\S+)`)
	search   = regexp.MustCompile(`(?m)^go test -failfast.*`)
	replay   = regexp.MustCompile(`replay +(go test .*)`)
	subtest  = regexp.MustCompile(`=== RUN +TestOrdersLock/(\S+)`)
)

func TestGuide(t *testing.T) {
	page := read(t, "../../docs/test-your-lock.md")
	files := listing.FindAllStringSubmatch(page, -1)
	require.Len(t, files, 4, "the lock, its flawed release, the test and the fix")
	shop := newModules(t, page)
	for _, file := range files[:3] {
		write(t, filepath.Join(shop, file[1]), file[2])
	}
	run(t, shop, "go mod tidy", 0)

	failure := run(t, shop, search.FindString(page)+" -v", 1)
	saved, err := filepath.Glob(filepath.Join(shop, "locktest/testdata/locksim/TestOrdersLock/*.yaml"))
	require.NoError(t, err)
	require.Len(t, saved, 1)
	name := strings.TrimSuffix(filepath.Base(saved[0]), ".yaml")

	again := run(t, shop, replay.FindStringSubmatch(failure)[1]+" -v", 1)
	require.Contains(t, again, "broken promise lease")
	require.Equal(t, []string{name}, subtests(again))

	// The schedule on the page must give the output on the page, whichever one the search finds today.
	shown := output.FindStringSubmatch(page)[1]
	require.NoError(t, os.Remove(saved[0]))
	file := schedule.FindStringSubmatch(shown)
	write(t, filepath.Join(shop, "locktest", file[2]), file[1])
	name = strings.TrimSuffix(filepath.Base(file[2]), ".yaml")
	printed := run(t, shop, "go test -v", 1)
	require.Equal(t, []string{name}, subtests(printed), "a saved failure comes before any search")
	for line := range strings.Lines(strings.ReplaceAll(shown, "/home/you/shop", shop)) {
		require.Contains(t, printed, strings.TrimSpace(line))
	}

	write(t, filepath.Join(shop, files[3][1]), files[3][2])
	fixed := run(t, shop, "go test -v -failfast -rapid.seed=1 -rapid.checks=10", 0)
	require.Equal(t, []string{name, "search"}, subtests(fixed))
	require.Contains(t, fixed, "--- PASS: TestOrdersLock/"+name)

	built := run(t, shop, "go list -deps -test", 0)
	require.Contains(t, built, "github.com/redis/go-redis/v9")
	require.NotContains(t, built, "go.etcd.io")

	// locksim has raised the test's go-redis, and not the shop's. The page's pin lowers it again.
	const shipped = "github.com/redis/go-redis/v9 v9.7.3\n"
	require.NotContains(t, run(t, shop, "go list -m github.com/redis/go-redis/v9", 0), shipped)
	runIn(t, shop, "go mod tidy", 0)
	require.Contains(t, read(t, filepath.Join(shop, "go.mod")), shipped)
	require.NotContains(t, read(t, filepath.Join(shop, "go.mod")), "locksim")
	require.Contains(t, run(t, shop, pin.FindStringSubmatch(page)[1], 0), "=> "+shipped)
}

// newModules runs the page's commands that make the shop's module and the test's, with this checkout as locksim.
func newModules(t *testing.T, page string) (shop string) {
	root, err := filepath.Abs("../..")
	require.NoError(t, err)
	blocks := commands.FindAllStringSubmatch(page, 2)
	const download = "go get github.com/locksim/locksim@latest"
	require.Contains(t, blocks[1][1], download)
	fromCheckout := strings.Replace(checkout.FindStringSubmatch(page)[1], "PATH", "'"+root+"'", 1)

	dir := t.TempDir()
	runIn(t, dir, blocks[0][1]+strings.Replace(blocks[1][1], download, fromCheckout, 1), 0)
	return filepath.Join(dir, "shop")
}

// run runs a command in the test's module.
func run(t *testing.T, shop, command string, status int) string {
	t.Helper()
	return runIn(t, filepath.Join(shop, "locktest"), command, status)
}

func runIn(t *testing.T, dir, command string, status int) string {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-ec", command)
	cmd.Dir = dir
	out, _ := cmd.CombinedOutput()
	if strings.Contains(string(out), "--- SKIP: TestOrdersLock ") {
		t.Skipf("%s", out)
	}
	require.Equal(t, status, cmd.ProcessState.ExitCode(), "%s\n%s", command, out)
	return string(out)
}

func subtests(out string) (names []string) {
	for _, match := range subtest.FindAllStringSubmatch(out, -1) {
		names = append(names, match[1])
	}
	return names
}

func read(t *testing.T, path string) string {
	text, err := os.ReadFile(path)
	require.NoError(t, err)
	return strings.ReplaceAll(string(text), "\r\n", "\n")
}

func write(t *testing.T, path, text string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o755))
	require.NoError(t, os.WriteFile(path, []byte(text), 0o644))
}
