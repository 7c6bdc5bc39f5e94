package expect

import (
	"bytes"
	"flag"
	"fmt"
	"os"
	"os/exec"
	"regexp"
	"runtime"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/sim"
)

var (
	repeatCases = flag.Int("repeat", 5, "the number of cases that Repeatable runs twice")
	secondRun   = flag.Bool("second-run", false, "have Repeatable only print its digests, last case first")
)

// Repeatable fails the test unless generated cases of p give the same digests in a second process. That
// process runs at the same time, with another GOMAXPROCS, and takes the cases in the opposite order.
// repeat.sh is the long form.
func Repeatable(t *testing.T, p sim.Protocol, opts ...sim.Option) {
	t.Helper()
	schedules := sim.Schedules(p, opts...)
	line := func(number int) string {
		h, err := sim.Run(t.Context(), p, schedules.Example(number))
		if len(h.Ops) == 0 { // a case that is undecided has a history all the same
			require.NoError(t, err, "case %d", number)
		}
		return fmt.Sprintf("case %d gave %s\n", number, h.Digest())
	}
	if *secondRun {
		for number := *repeatCases; number > 0; number-- {
			fmt.Print(line(number))
		}
		return
	}
	self, err := os.Executable()
	require.NoError(t, err)
	second := exec.CommandContext(t.Context(), self,
		"-test.run=^"+regexp.QuoteMeta(t.Name())+"$", "-second-run", fmt.Sprint("-repeat=", *repeatCases))
	second.Env = append(os.Environ(), fmt.Sprint("GOMAXPROCS=", runtime.GOMAXPROCS(0)%7+3))
	var printed bytes.Buffer
	second.Stdout, second.Stderr = &printed, &printed
	require.NoError(t, second.Start())
	var lines []string
	for number := 1; number <= *repeatCases; number++ {
		lines = append(lines, line(number))
	}
	require.NoError(t, second.Wait(), "%s", &printed)
	for _, want := range lines {
		assert.True(t, bytes.Contains(printed.Bytes(), []byte(want)), "in the second process it is not true that %s", want)
	}
}
