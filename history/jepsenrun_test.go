package history_test

import (
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
)

// A jepsenRun runs clients against a lock as Jepsen does, and writes their history.
type jepsenRun struct {
	*rand.Rand
	// entries is how often the holder may enter. At zero, its acquire succeeds and changes nothing.
	entries int
	// fenced puts tokens in the answers.
	fenced bool
	// keepsClients makes a thread keep its client when its process crashes.
	keepsClients bool
	// forgetful makes the lock let a second holder in, and forgot says that it has.
	forgetful, forgot bool

	holder, depth, token int
	file                 strings.Builder
}

type jepsenThread struct {
	process, client, step int
	// answer is the completion that is on its way.
	answer string
}

// history returns the history.txt of one run.
func (r *jepsenRun) history() string {
	threads := make([]jepsenThread, 2+r.IntN(3))
	for i := range threads {
		threads[i] = jepsenThread{process: i, client: i}
	}
	// The first round has no faults, as the start of a test has none.
	for n := range 200 {
		th := &threads[r.IntN(len(threads))]
		if n < 8 {
			th = &threads[0]
		}
		if th.answer == "" {
			r.invoke(th, n >= 8)
			continue
		}
		r.file.WriteString(th.answer)
		if strings.Contains(th.answer, ":info") {
			th.process += len(threads)
		}
		if !r.keepsClients {
			th.client = th.process
		}
		th.answer = ""
	}
	return r.file.String()
}

func (r *jepsenRun) invoke(th *jepsenThread, faults bool) {
	f := []string{"acquire", "release"}[th.step/max(r.entries, 1)%2]
	th.step++
	event := func(kind, rest string) string { return fmt.Sprintf("%d\t:%s\t:%s\t%s\n", th.process, kind, f, rest) }
	r.file.WriteString(event("invoke", "nil"))
	roll := r.IntN(24)
	switch {
	case faults && roll == 0:
		th.answer = event("fail", "nil\t:client-down")
	case faults && roll == 1:
		th.answer = event("info", "nil\t:timeout")
	case faults && roll == 2:
		r.serve(f, th.client, false)
		th.answer = event("info", "nil\t:timeout")
	default:
		th.answer = event(r.serve(f, th.client, true))
	}
}

// serve applies a call to the lock, and returns the type and the value of its completion.
func (r *jepsenRun) serve(f string, client int, answered bool) (kind, rest string) {
	holds := r.depth > 0 && r.holder == client
	forgets := r.forgetful && answered && !holds
	switch {
	case f == "release" && !holds:
		return "fail", "nil\t:not-lock-owner"
	case f == "release":
		r.depth--
		return "ok", "nil"
	case r.depth == 0 || forgets:
		r.forgot = r.forgot || r.depth > 0
		r.holder, r.depth = client, 1
		r.token++
	case holds && r.depth < r.entries:
		r.depth++
	case !holds || r.entries > 0:
		return "fail", "nil"
	}
	if !r.fenced {
		return "ok", "nil"
	}
	return "ok", fmt.Sprintf("{:fence %d}", r.token)
}

func TestSoundLocksPassUnderJepsensFaults(t *testing.T) {
	for seed := range uint64(600) {
		r := jepsenRun{Rand: rand.New(rand.NewPCG(seed, 1)), entries: int(seed % 3), keepsClients: seed%4 != 0}
		r.fenced = r.entries == 0 || r.IntN(2) == 0
		file := r.history()
		got := verdicts(t, decode(t, file))
		require.Equal(t, checker.OK, got[checker.Exclusion], "seed %d\n%s", seed, file)
		require.Equal(t, checker.OK, got[checker.Lease], "seed %d\n%s", seed, file)
		require.NotEqual(t, checker.Broken, got[checker.Token], "seed %d\n%s", seed, file)
	}
}

func TestALockThatForgetsItsHolderIsCaughtUnderJepsensFaults(t *testing.T) {
	for seed := range uint64(100) {
		r := jepsenRun{Rand: rand.New(rand.NewPCG(seed, 1)), entries: int(seed % 3), fenced: true, keepsClients: true, forgetful: true}
		file := r.history()
		require.True(t, r.forgot)
		assert.Equal(t, checker.Broken, verdicts(t, decode(t, file))[checker.Lease], seed)
	}
}
