package bubble

import (
	cryptorand "crypto/rand"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine/driver"
)

// replace sets a variable until the test ends.
func replace[T any](t *testing.T, variable *T, value T) {
	before := *variable
	*variable = value
	t.Cleanup(func() { *variable = before })
}

// rewordDumps stands for a release of Go whose stack dumps have another word.
func rewordDumps(word, replacement string) func(*testing.T) {
	return func(t *testing.T) {
		dump := dumpStacks
		replace(t, &dumpStacks, func() string { return strings.ReplaceAll(dump(), word, replacement) })
	}
}

// forbidLeaks fails the test if a bubble that starts during it leaves a goroutine behind.
func forbidLeaks(t *testing.T) {
	latest := start(func() {})
	<-latest.done
	dump := dumpStacks
	t.Cleanup(func() {
		for entry := range strings.SplitSeq(dump(), "\n\n") {
			assert.LessOrEqual(t, parseGoroutine(entry).bubble, latest.id.Load(), entry)
		}
	})
}

func TestTheAssumptionsHoldAndTheirChecksLeaveNothingBehind(t *testing.T) {
	forbidLeaks(t)
	clear(held)
	require.NoError(t, checkRuntime(false))
	assertUnseeded(t, 1)
}

func TestTheAssumptionsAreCheckedOnce(t *testing.T) {
	checks := 0
	replace(t, &held, map[string]bool{})
	replace(t, &assumptions, []assumption{{"checks are counted", func() error {
		checks++
		return nil
	}}})
	mustRun(t, 1, func() {})
	mustRun(t, 1, func() {})
	assert.Equal(t, 1, checks)
}

func TestABrokenAssumptionIsNamedAndNothingRuns(t *testing.T) {
	for _, row := range []struct {
		name, want string
		breakIt    func(*testing.T)
	}{
		{"old timers", "synctest.Test runs a function", func(t *testing.T) { t.Setenv("GODEBUG", "asynctimerchan=1") }},
		{"a late clock", "starts before the servers' epoch", func(t *testing.T) { replace(t, &driver.Epoch, time.Unix(0, 0)) }},
		{"no bubble in the header", "a stack dump gives", rewordDumps("synctest bubble", "synctest group")},
		{"no durable mark", "durably blocked was not recognised", rewordDumps(" (durable)", "")},
		{"another word for a mutex", "on a mutex was not recognised", rewordDumps("sync.Mutex.Lock", "semacquire")},
		{"no creator", "a stack dump gives", rewordDumps("created by", "started by")},
		{"no import paths", "a stack dump gives", rewordDumps(functionName(receiveFrom), "bubble.receiveFrom")},
		{"no seeding", "math/rand's global source", func(t *testing.T) {
			t.Setenv("GODEBUG", "")
			replace(t, &allowSeeding, "randseednop=1")
		}},
		{"another Reader", "crypto/rand reads from", func(t *testing.T) { replace(t, &cryptorand.Reader, cryptoReader.system) }},
	} {
		t.Run(row.name, func(t *testing.T) {
			forbidLeaks(t)
			clear(held)
			row.breakIt(t)
			_, err := Run(options(1), func() { t.Error("the function ran") })
			require.ErrorContains(t, err, row.want)
			require.ErrorContains(t, err, runtime.Version())
		})
	}
	mustRun(t, 1, func() {}) // a failure is not remembered
}

func BenchmarkCheckRuntime(b *testing.B) {
	for b.Loop() {
		clear(held)
		require.NoError(b, checkRuntime(false))
	}
}
