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

// A rig runs clients against a lock as Jepsen does, and writes their history.
type rig struct {
	*rand.Rand
	// entries is how often the holder may enter. With none, its acquire succeeds and changes nothing.
	entries int
	// fenced puts tokens in the answers, and reused keeps a client when its process crashes.
	fenced, reused bool
	// forgetful makes the lock let a second holder in, and forgot says that it has.
	forgetful, forgot bool

	holder, depth, token int
	file                 strings.Builder
}

type rigThread struct {
	process, client, step int
	// answer is the completion that is on its way.
	answer string
}

func (r *rig) run() string {
	threads := make([]rigThread, 2+r.IntN(3))
	for i := range threads {
		threads[i] = rigThread{process: i, client: i}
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
		if !r.reused {
			th.client = th.process
		}
		th.answer = ""
	}
	return r.file.String()
}

func (r *rig) invoke(th *rigThread, faults bool) {
	f := []string{"acquire", "release"}[th.step/max(r.entries, 1)%2]
	th.step++
	event := func(kind, rest string) string { return fmt.Sprintf("%d\t:%s\t:%s\t%s\n", th.process, kind, f, rest) }
	r.file.WriteString(event("invoke", "nil"))
	luck := r.IntN(24)
	switch {
	case faults && luck == 0:
		th.answer = event("fail", "nil\t:client-down")
	case faults && luck == 1:
		th.answer = event("info", "nil\t:timeout")
	case faults && luck == 2:
		r.serve(f, th.client, false)
		th.answer = event("info", "nil\t:timeout")
	default:
		th.answer = event(r.serve(f, th.client, true))
	}
}

func (r *rig) serve(f string, client int, answered bool) (kind, rest string) {
	holds := r.depth > 0 && r.holder == client
	switch {
	case f == "release" && !holds:
		return "fail", "nil\t:not-lock-owner"
	case f == "release":
		r.depth--
		return "ok", "nil"
	case r.depth == 0 || r.forgetful && answered && !holds:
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
		r := rig{Rand: rand.New(rand.NewPCG(seed, 1)), entries: int(seed % 3), reused: seed%4 != 0}
		r.fenced = r.entries == 0 || r.IntN(2) == 0
		file := r.run()
		got := verdicts(t, decode(t, file))
		require.Equal(t, checker.OK, got[checker.Exclusion], "seed %d\n%s", seed, file)
		require.Equal(t, checker.OK, got[checker.Lease], "seed %d\n%s", seed, file)
		require.NotEqual(t, checker.Broken, got[checker.Token], "seed %d\n%s", seed, file)
	}
}

func TestALockThatForgetsItsHolderIsCaughtUnderThem(t *testing.T) {
	for seed := range uint64(100) {
		r := rig{Rand: rand.New(rand.NewPCG(seed, 1)), entries: int(seed % 3), fenced: true, reused: true, forgetful: true}
		file := r.run()
		require.True(t, r.forgot)
		assert.Equal(t, checker.Broken, verdicts(t, decode(t, file))[checker.Lease], seed)
	}
}
