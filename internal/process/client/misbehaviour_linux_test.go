package client_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine"
	"github.com/locksim/locksim/internal/process/client"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/sim"
)

// undecided returns why a short search of an adapter could not decide.
func undecided(t *testing.T, command string) string {
	result := search.Run(t.Context(), search.Local{}, protocol(t, command), search.Config{Plan: search.Plan{Seed: 1}, Cases: 1})
	require.Error(t, result.Undecided)
	require.False(t, result.Failed())
	return result.Undecided.Error()
}

func TestAProcessThatMisbehavesInACaseGetsItsCauseAndItsLog(t *testing.T) {
	client.ShortenLimits(t)
	for want, quirks := range map[string][]string{
		"exit status 7":                        {"exit"},
		"without waiting":                      {"spin"},
		"never returned":                       {"hang"},
		"closed descriptor 3":                  {"hang-up"},
		"waits in sigtimedwait with a timeout": {"real-timeout"},
		"not of the adapter protocol":          {"send=hello"},
		"longer than 1 MiB":                    {"send=x", "times=3000000"},
		"answers no request that is pending":   {`send={"id":999,"result":"ok"}`},
		"must be ok, busy, not-held or error":  {`send={"id":3,"result":"fine"}`},
		"until must be in milliseconds":        {`send={"id":3,"result":"ok","until":2e18}`},
		"names no grant":                       {`send={"event":"lost","grant":999}`},
		"\uFFFD[2J":                            {"send=\x1b[2J"},
	} {
		t.Run(want, func(t *testing.T) {
			why := undecided(t, command(quirks...))
			assert.Contains(t, why, want)
			assert.Contains(t, why, "about to misbehave")
		})
	}
}

func TestAProcessThatDoesNotStartGetsItsCause(t *testing.T) {
	client.ShortenLimits(t)
	for want, start := range map[string]string{
		"is empty":                            " ",
		"not found":                           "no-such-program",
		"exit status 3":                       "exit 3",
		`has not sent the event "ready"`:      "cat <&3",
		`first line must be the event`:        `echo '{"id":1}' >&3; cat <&3`,
		"version 2 of the adapter protocol":   command(`declare={"version":2}`),
		`"session"`:                           command(`declare={"lease":"sesion"}`),
		`"pause"`:                             command(`declare={"promises":{"lease":["paus"]}}`),
		"does not follow the simulated clock": "LD_PRELOAD= " + command(),
	} {
		t.Run(want, func(t *testing.T) { assert.Contains(t, undecided(t, start), want) })
	}
}

func TestAProcessWithATimerOfItsOwnGetsNoVerdict(t *testing.T) {
	// The case is long in real time too, so the timer is sure to strike while the process is thought to be quiet.
	_, err := search.Local{}.Run(t.Context(), protocol(t, command("real-timer")), search.Job{Schedule: sim.Schedule{Rounds: 20}})
	assert.ErrorIs(t, err, engine.ErrDisturbed)
}

func TestAProcessThatCannotCloseIsReplaced(t *testing.T) {
	c := run(t, protocol(t, command("bad-close")), sim.Schedule{}, engine.Options{})
	assert.Equal(t, []string{"a process was replaced after a case, which is slow, since its close failed: it would not"}, c.Warnings)
}

// outsider listens as a server outside the simulation would. It returns its port, and a function that reports whether anybody connected.
func outsider(t *testing.T) (port int, reached func() bool) {
	listener, err := net.ListenTCP("tcp4", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	require.NoError(t, err)
	t.Cleanup(func() { _ = listener.Close() })
	return listener.Addr().(*net.TCPAddr).Port, func() bool {
		require.NoError(t, listener.SetDeadline(time.Now().Add(50*time.Millisecond)))
		_, err := listener.Accept()
		return err == nil
	}
}

func TestAProcessReachesOnlyItsOwnAddresses(t *testing.T) {
	port, reached := outsider(t)
	address := fmt.Sprint("127.0.0.1:", port)
	assert.Contains(t, undecided(t, command("dial="+address)), fmt.Sprintf("the lock dialled %q, which was refused", address))
	assert.Contains(t, undecided(t, command("look-up")), `the lock looked up "redis.invalid", which was refused`)
	assert.False(t, reached())
}

func TestTheKernelKeepsAProcessWithNoShimOffTheNetwork(t *testing.T) {
	port, reached := outsider(t)
	dial := func(host string) string {
		return fmt.Sprintf(`LD_PRELOAD= python3 -c 'import socket; socket.create_connection(("%s", %d))'`, host, port)
	}
	assert.Contains(t, undecided(t, dial("127.0.0.1")), "Permission denied")
	assert.False(t, reached())

	// Linux takes 0.0.0.0 for this machine, and the filter takes it for an address that is not loopback.
	for host, allowed := range map[string]bool{"0.0.0.0": false, "127.0.0.1": true} {
		p, err := client.New(dial(host))
		require.NoError(t, err)
		_, err = p.Prepare(t.Context(), 1, true)
		require.Error(t, err, "it is no adapter")
		assert.Equal(t, allowed, reached(), "%s: %v", host, err)
	}
}

func TestNothingThatAnAdapterStartsOutlivesIt(t *testing.T) {
	ids := filepath.Join(t.TempDir(), "ids")
	p, err := client.New(fmt.Sprintf(`sleep 1000 & echo $! >%[1]s; setsid sleep 1000 & echo $! >>%[1]s; %s`, ids, command()))
	require.NoError(t, err)
	_, err = p.Declare(t.Context())
	require.NoError(t, err)

	text, err := os.ReadFile(ids)
	require.NoError(t, err)
	var pids [2]int
	_, err = fmt.Sscan(string(text), &pids[0], &pids[1])
	require.NoError(t, err)
	for _, pid := range pids {
		commandLine, _ := os.ReadFile(fmt.Sprintf("/proc/%d/cmdline", pid)) // it is empty until the process is reaped
		assert.Empty(t, commandLine)
	}
}
