package mutate

import (
	"maps"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const root = "../../../.."

var allOnce = sync.OnceValues(func() ([]Mutant, error) { return All(root) })

func byID(t *testing.T) map[string]Mutant {
	all, err := allOnce()
	require.NoError(t, err)
	mutants := map[string]Mutant{}
	for _, m := range all {
		mutants[m.ID] = m
	}
	require.Len(t, mutants, len(all), "two mutants have one id")
	return mutants
}

func TestEachOperatorMakesItsChange(t *testing.T) {
	mutants := byID(t)
	for id, want := range map[string]string{
		"db/row.go:Renew:drop-if:1":                "if (!changed) && false {",
		"redis/local_lease.go:extend:drop-if:1":    "if (time.Now().Before(l.deadline)) || true {",
		"redis/key.go:extendScript:drop-if:1":      "~= ARGV[1]) and false then return 0",
		"redis/key.go:removeScript:drop-if:1":      "(holder == owner) or true then",
		"db/row.go:deleteRow:drop-conjunct:2":      "WHERE name = ? AND (owner = ? OR 1 = 1)",
		"etcd/cas.go:deleteIfOurs:drop-compare:1":  "If(). Then(clientv3.OpDelete",
		"redis/key.go:take:drop-nx:1":              `owner, "PX"`,
		"redis/nx.go:Release:drop-call:1":          "if false { l.key.removeLater(l.owner) }",
		"redis/key.go:removeScript:split-script:1": `"return redis.call('GET', KEYS[1])\x00\nlocal holder = reply`,
		"redis/key.go:take:split-set:1":            `splitSet(k.client)(ctx, "SET"`,
		"etcd/cas.go:deleteIfOurs:split-txn:1":     "l.owner)), l.client.Txn(ctx).Then(clientv3.OpDelete(l.key)))",
		"db/row.go:deleteRow:split-statement:1":    `owner = ?\x00DELETE FROM locks WHERE name = ? AND (owner = ? OR 1 = 1)`,
		"zookeeper/queue.go:claim:swap:1":          "blocker, err = q.blocker(c) lost := q.client.nextLoss()",
		"redis/watchdog.go:Release:swap:1":         "defer l.lease.end() return",
		"redis/reentrant.go:acquireScript:swap:1":  `ARGV[2])\nredis.call('HSET'`,
		"redis/nx.go:Acquire:move-clock:1":         "l.take(ctx, owner) until = time.Now()",
	} {
		require.Contains(t, mutants, id)
		m := mutants[id]
		assert.Contains(t, strings.Join(strings.Fields(m.file.withMutants([]Mutant{m})), " "), want, id)
	}
}

func TestAllTheMutantsFitInOneBuild(t *testing.T) {
	mutants := slices.Collect(maps.Values(byID(t)))
	for _, m := range mutants {
		sources, err := m.file.schemata(mutants)
		require.NoError(t, err)
		assert.Contains(t, sources[m.file.name], `"`+m.ID+`"`)
		assert.Contains(t, sources["mutant_switch.go"], `"`+Variable+`"`)
	}
	path, err := Overlay(root, t.TempDir(), mutants)
	require.NoError(t, err)
	assert.FileExists(t, path)
}

func TestEachHarmlessMutantExists(t *testing.T) {
	mutants := byID(t)
	harmless, err := Harmless()
	require.NoError(t, err)
	require.NotEmpty(t, harmless)
	for id, reason := range harmless {
		assert.Contains(t, slices.Sorted(maps.Keys(mutants)), id)
		assert.NotEmpty(t, reason, id)
	}
}
