package main_test

import (
	"encoding/json"
	"fmt"
	"html"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

// A result has the fields of simrun's JSON that these tests read.
type result struct {
	Server, Topology, Digest string
	Cases                    int
	Notes                    []string
	Findings                 []struct{ ID, Symptom, Standing, File, Report string }
}

// shell runs a command in this folder. It returns the standard output and the standard error.
func shell(t *testing.T, command string) (string, string) {
	t.Helper()
	cmd := exec.CommandContext(t.Context(), "sh", "-c", command)
	var log strings.Builder
	cmd.Stderr = &log
	out, _ := cmd.Output() // go run's status is 1 whatever the program's is, so the output is checked instead
	if strings.Contains(log.String(), "is not available") && os.Getenv("CI") == "" {
		t.Skip(log.String())
	}
	return string(out), log.String()
}

// simrun runs the program with some arguments, and returns its one result.
func simrun(t *testing.T, out, args string) result {
	t.Helper()
	printed, log := shell(t, "go run . --json --workers 1 --out "+out+" "+args)
	var document struct{ Results []result }
	require.NoError(t, json.Unmarshal([]byte(printed), &document), log)
	require.Len(t, document.Results, 1, log)
	return document.Results[0]
}

func read(t *testing.T, path string) string {
	t.Helper()
	content, err := os.ReadFile(path)
	require.NoError(t, err)
	return string(content)
}

func TestAFailoverLosesTheLease(t *testing.T) {
	for topology, quickToFailOver := range map[string]string{
		"sentinel": "sentinel down-after-milliseconds mymaster 2000",
		"cluster":  "cluster-node-timeout 2000",
	} {
		t.Run(topology, func(t *testing.T) {
			out := t.TempDir()
			found := simrun(t, out, fmt.Sprintf(`replay - --protocol orders-%s <<END
{server-config: [%s], ttl: 7s, work: 6s, faults: [{kind: failover, client: A, at: acquire, for: 1s}]}
END`, topology, quickToFailOver))
			assert.Equal(t, topology, found.Topology)
			assert.Contains(t, found.Server, "("+topology+")")
			require.NotEmpty(t, found.Findings)
			lost := found.Findings[0]
			assert.Equal(t, "lease:failover lost-in-failover broken", fmt.Sprint(lost.Symptom, " ", lost.ID, " ", lost.Standing))
			assert.Contains(t, read(t, lost.Report), "Topology: "+topology)
			assert.Regexp(t, `the replica node-\d, which was promoted at`, read(t, lost.Report))

			again := simrun(t, out, "replay "+lost.File)
			assert.Equal(t, found.Digest, again.Digest)
			assert.Empty(t, again.Notes)
		})
	}
}

func TestACacheEvictsTheKeyAndEachCommandShowsItAgain(t *testing.T) {
	out := t.TempDir()
	printed, log := shell(t, "go run . run orders --server-config cache.conf --faults evict --seed 1 --first --workers 1 --out "+out)
	require.Regexp(t, `id +evicted`, printed, log)
	seed, page := filepath.Join(out, "orders-lease-evict.yaml"), filepath.Join(out, "orders-lease-evict.html")
	require.Contains(t, read(t, seed), "runtime: patched")
	digest := regexp.MustCompile(`digest: "?(\w+)`).FindStringSubmatch(read(t, seed))[1]

	elsewhere := " --out " + t.TempDir()
	onTerminal := regexp.MustCompile(`replay  (.*)`).FindStringSubmatch(printed)[1]
	onPage := html.UnescapeString(regexp.MustCompile(`<pre \w+="command"[^>]*>([^<]*)<`).FindStringSubmatch(read(t, page))[1])
	for _, command := range []string{
		"cd / && " + onTerminal + elsewhere,
		strings.Replace(onPage, " <<", elsewhere+" <<", 1),
		"go run . replay " + page + elsewhere,
	} {
		again, log := shell(t, command)
		assert.Contains(t, again, "Digest "+digest, "%s\n%s", command, log)
		assert.Regexp(t, `id +evicted`, again)
	}
}

func TestShardsJoinIntoWhatOneMachineGives(t *testing.T) {
	const search = "run orders --faults skew --seed 1 --cases 8"
	shards := t.TempDir()
	simrun(t, shards, search+" --shard 1/2")
	simrun(t, shards, search+" --shard 2/2")
	merged := simrun(t, t.TempDir(), "merge "+shards)
	assert.Equal(t, 8, merged.Cases)
	assert.Equal(t, simrun(t, t.TempDir(), search).Digest, merged.Digest)
	assert.Empty(t, merged.Notes, "skew reaches time.Now only on the patched runtime")
}

func TestOnlyItsOwnServerIsCompiledIn(t *testing.T) {
	packages, log := shell(t, "go list -deps .")
	require.Contains(t, packages, "locksim/sim/servers/redis", log)
	for _, other := range []string{"locksim/protocols", "go.etcd.io", "servers/mysql", "servers/postgres", "servers/sqlite", "servers/zookeeper"} {
		assert.NotContains(t, packages, other)
	}
}
