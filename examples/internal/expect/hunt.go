package expect

import (
	"flag"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/sim"
)

var searchOnly = flag.Bool("hunt", false, "only search for known bugs, and fail on finding them")

// savedIn matches the line in which sim.Check names a broken promise and its file.
var savedIn = regexp.MustCompile(`broken promise \S+, saved in (\S+)`)

// A Bug says how to tell a known bug from any other finding. The search never sees it.
type Bug struct {
	// Property is what the bug breaks.
	Property checker.Property
	// Cause is the id of its cause.
	Cause string
	// Control, if it is set, is the same lock without the bug.
	Control *sim.Protocol
}

// Hunt fails the test unless the default search of p finds the bug, before any other
// broken promise. The seed is 1, or that of -rapid.seed.
//
// The search is sim.Check with opts, and it sees no saved schedule. Since sim.Check
// fails its test on a finding, it runs in a second process. That process has the flag
// -hunt, with which Hunt is only the search.
func Hunt(t *testing.T, p sim.Protocol, bug Bug, opts ...sim.Option) {
	t.Helper()
	if *searchOnly {
		sim.Check(t, p, append(opts, sim.EveryCore())...)
		return
	}
	path := search(t)
	cause := causeOf(t, p, path, bug.Property)
	require.Equal(t, bug.Cause, cause.ID, "the cause of the break of %s: %s", bug.Property, cause.Story)
	if bug.Control != nil {
		_, verdicts := replay(t, *bug.Control, path)
		require.Equal(t, checker.OK, verdicts[bug.Property], "%s of the control", bug.Property)
	}
}

// search runs this test again with -hunt, in an empty folder, and returns the
// path of the minimal schedule that it saved.
func search(t *testing.T) string {
	t.Helper()
	self, err := os.Executable()
	require.NoError(t, err)
	seed := flag.Lookup("rapid.seed").Value.String()
	if seed == "0" {
		seed = "1"
	}
	cmd := exec.CommandContext(t.Context(), self, "-test.run=^"+t.Name()+"$", "-test.v", "-test.failfast",
		"-hunt", "-rapid.seed="+seed)
	cmd.Dir = t.TempDir()
	output, _ := cmd.CombinedOutput() // the status is checked instead
	out := string(output)
	found := savedIn.FindStringSubmatch(out)
	require.NotNil(t, found, "the search found nothing:\n%s", out)
	require.Equal(t, 1, cmd.ProcessState.ExitCode(), out)
	t.Log(out)
	return filepath.Join(cmd.Dir, found[1])
}
