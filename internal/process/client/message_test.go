package client

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/schedule"
)

func TestAWholeNumberKeepsAllItsBitsInQuotesOrWithout(t *testing.T) {
	a, err := parseAnswer([]byte(`{"id":1,"result":"ok","token":9007199254740993,"session":"-9007199254740993","until":null}`))
	require.NoError(t, err)
	assert.Equal(t, []integer{1<<53 + 1, -1<<53 - 1}, []integer{a.Token, a.Session})
}

func TestAPromiseOfNullIsNotOneOfNoFaults(t *testing.T) {
	r, err := parseReady([]byte(`{"event":"ready","version":1,"promises":{"lease":null,"Data":[],"token":["client","jump"]}}`))
	require.NoError(t, err)
	d, err := r.declaration()
	require.NoError(t, err)
	assert.Equal(t, map[checker.Property][]schedule.Kind{
		checker.Lease: nil, checker.Data: {}, checker.Token: schedule.Distinct(append(schedule.ClientKinds(), schedule.Jump)),
	}, d.Promises)
}

func TestTheEnvironmentKeepsTheUsersListsAndDropsProxies(t *testing.T) {
	env := environment([]string{"A=1", "LD_PRELOAD=theirs.so", "TZ=Asia/Tokyo", "https_proxy=x"}, "LD_PRELOAD=ours.so")
	assert.Subset(t, env, []string{"A=1", "LD_PRELOAD=ours.so theirs.so", "TZ=UTC"})
	assert.NotContains(t, env, "TZ=Asia/Tokyo")
	assert.NotContains(t, env, "https_proxy=x")
}

func FuzzLine(f *testing.F) {
	f.Add([]byte(`{"id":3,"result":"ok","token":"7","until":1.5,"signals":["lost"],"frames":[{"place":"a:1"}]}`))
	f.Add([]byte(`{"event":"ready","version":1,"lease":"session","ttl":5,"fence":"tokens","promises":{"lease":["client"]}}`))
	f.Fuzz(func(t *testing.T, line []byte) {
		a, err := parseAnswer(line)
		if err == nil {
			assert.False(t, wallTime(a.Until).Before(wallTime(0)))
		}
		r, err := parseReady(line)
		if err != nil {
			return
		}
		d, err := r.declaration()
		if err == nil {
			assert.GreaterOrEqual(t, d.TTL.Nanoseconds(), int64(0))
		}
	})
}

func TestOnlyASimpleCommandTakesTheShellsPlace(t *testing.T) {
	assert.Equal(t, `exec sh 'my adapter.sh' "$X"`, inPlace(`sh 'my adapter.sh' "$X"`))
	for _, command := range []string{"X=1 sh a", "cd x && sh a", "sh a; sh b", "sh a | cat", "sh a\nsh b", ". ./a", "exit 3"} {
		assert.Equal(t, command, inPlace(command))
	}
}
