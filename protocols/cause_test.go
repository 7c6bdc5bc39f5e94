package protocols_test

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/recipe"
	"github.com/locksim/locksim/internal/report/terminal"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/testkit/recipetest"
)

var long = flag.Bool("long", false, "search for each known cause with ten seeds, and at full length")

func (s *seed) findings(t *testing.T) []*search.Finding {
	p := recipe.Lower(recipetest.Named(t, s.Protocol).Protocol)
	result, _ := search.Replay(t.Context(), search.Local{}, p, s.File, nil)
	require.NotEmpty(t, result.Digest, "%v", result.Undecided)
	return result.Findings
}

func TestEachSavedSeedShowsTheCauseThatItsRecipeLists(t *testing.T) {
	shown := map[string][]string{}
	for _, s := range seeds(t, "seeds/*") {
		t.Run(filepath.Base(s.path), func(t *testing.T) {
			for _, f := range s.findings(t) {
				require.True(t, f.HasCause(), terminal.Finding(f))
				if f.Promised {
					assert.Contains(t, recipetest.Named(t, s.Protocol).Causes, f.ID(), terminal.Finding(f))
					assert.True(t, f.Cause.Confirmed, terminal.Finding(f))
					shown[s.Protocol] = append(shown[s.Protocol], f.ID())
				}
			}
		})
	}
	for _, r := range recipe.All() {
		if r.Class == recipe.Flawed && len(shown[r.Name]) > 0 {
			assert.Subset(t, shown[r.Name], r.Causes, r.Name)
		}
		assert.Equal(t, r.Class == recipe.Sound, len(r.Causes) == 0, r.Name)
	}
}

func TestACauseNamesTheRequestItsSenderAndItsLine(t *testing.T) {
	for _, row := range []struct {
		seed         string
		property     checker.Property
		client, call string
		// message is part of the request. code is part of the source's line or, outside this module, its file.
		message, code string
		told          []string
	}{
		{"redis-get-del-lease-pause", checker.Lease, "A", "release", "DEL lock:lock", ".Del(ctx", []string{"NX PX 30000 → OK", "B's hold"}},
		{"redis-blind-renew-notice-pause", checker.Notice, "A", "background", "XX PX 30000", `"XX"`, []string{"overwrote"}},
		{"redis-late-token-token-pause", checker.Token, "A", "acquire", "INCR token:lock", ".Incr(", []string{"→ (integer) "}},
		{"redis-setnx-expire-progress-crash", checker.Progress, "A", "acquire", "SET lock:lock", ".SetNX(", []string{"PEXPIRE", "never sent"}},
		{"redis-request-context-handover-cancel", checker.Handover, "A", "release", "no request to remove", "removeScript", nil},
		{"etcd-blind-delete-lease-pause", checker.Lease, "A", "release", "delete /locks/lock", ".Delete(ctx", nil},
		{"etcd-watch-from-now-handover-pause", checker.Handover, "A", "acquire", "watch /locks/lock", ".Watch(ctx", nil},
		{
			"etcd-concurrency-lease-delay+reset", checker.Lease, "A", "release", "delete /locks/lock/", "concurrency/mutex.go",
			[]string{"at 15.0s, landed only at 25.5s", "its next hold"},
		},
		{"etcd-election-lease-delay+reset", checker.Lease, "A", "release", "then delete", "concurrency/election.go", []string{"its next hold"}},
		{"etcd-election-lease-overrun+partition", checker.Lease, "nODe", "acquire", "--max-create-rev", "concurrency/key.go", []string{"expired at 93.0s"}},
		{"postgres-pooled-advisory-progress-none", checker.Progress, "B.1", "release", "pg_advisory_unlock", "l.unlock", []string{"another connection"}},
		{"sqlite-client-clock-lease-skew", checker.Lease, "B", "acquire", "DELETE FROM locks", "ExecContext", []string{"by the server's clock"}},
		{"zk-private-path-exclusion-none", checker.Exclusion, "B", "acquire", "create /lock-lock-B/", ".Create(", []string{"different paths"}},
		{
			"go-zookeeper-progress-reset", checker.Progress, "B", "acquire", "ephemeral sequential", "zk/lock.go",
			[]string{"left behind", "getChildren /lock-lock (lost)"},
		},
		{
			"redlock-lease-partition+restart", checker.Lease, "A", "acquire", "NX PX 30000", `"NX"`,
			[]string{"A's majority was redis 0, redis 1 and redis 4", "redis 1 counted toward both", "out of the vote"},
		},
		{"redis-nx-lease-failover", checker.Lease, "B", "acquire", "SET lock:job-10", `"NX"`, []string{"promoted at 12.5s"}},
		{"postgres-advisory-progress-crash", checker.Progress, "A", "acquire", "pg_advisory_lock", "l.lock", []string{"tcp_keepalives_idle"}},
	} {
		t.Run(row.seed, func(t *testing.T) {
			findings := seeds(t, "seeds/"+row.seed)[0].findings(t)
			i := slices.IndexFunc(findings, func(f *search.Finding) bool { return f.Breaks(row.property) })
			require.GreaterOrEqual(t, i, 0)
			c, told := findings[i].Cause, strings.Join(strings.Fields(terminal.Cause(findings[i])), " ")
			assert.Equal(t, [2]string{row.client, row.call}, [2]string{c.Client, c.Call}, told)
			assert.Contains(t, c.Message, row.message)
			assert.Contains(t, codeAt(t, c.Place()), row.code, c.Place())
			assert.True(t, c.Confirmed, told)
			for _, words := range row.told {
				assert.Contains(t, told, words)
			}
		})
	}
}

// codeAt returns the line at a place in this module, and any other place as it is.
func codeAt(t *testing.T, place string) string {
	file, number, _ := strings.Cut(place, ":")
	if !strings.HasPrefix(file, "protocols/") {
		return place
	}
	content, err := os.ReadFile(filepath.Join("..", file))
	require.NoError(t, err)
	line, err := strconv.Atoi(number)
	require.NoError(t, err)
	return strings.Split(string(content), "\n")[line-1]
}

// Each search goes on until it has every cause that the recipe lists, and may find no other.
// Without -long there is one search of each flawed recipe, in the tests of its own package.
func TestFreshSeedsFindEachListedCauseAndNoOther(t *testing.T) {
	if !*long {
		t.Skip("scripts/causes runs it")
	}
	for _, r := range recipe.All() {
		for seed := uint64(101); seed <= 110 && len(r.Causes) > 0; seed++ {
			t.Run(fmt.Sprint(r.Name, "/", seed), func(t *testing.T) { findCauses(t, r, seed) })
		}
	}
}

func findCauses(t *testing.T, r recipe.Recipe, seed uint64) {
	recipetest.Need(t, r.Servers...)
	var kinds []schedule.Kind
	if r.Class == recipe.Flawed {
		kinds = schedule.Distinct(r.Under)
	}
	missing, errAllFound := slices.Clone(r.Causes), errors.New("all found")
	result := search.Run(t.Context(), search.Local{}, recipe.Lower(r.Protocol), search.Config{
		Plan: search.Plan{Seed: seed, Kinds: kinds}, Cases: 5000, SkipPitfalls: true, Accept: r.Causes,
		OnFinding: func(f *search.Finding) error {
			assert.Contains(t, r.Causes, f.ID(), terminal.Finding(f))
			t.Logf("case %d: %s, confirmed: %v", f.Seed.Found.Case, f.ID(), f.HasCause() && f.Cause.Confirmed)
			missing = slices.DeleteFunc(missing, func(id string) bool { return id == f.ID() })
			if len(missing) == 0 {
				return errAllFound
			}
			return nil
		},
	})
	assert.ErrorIs(t, result.Undecided, errAllFound, "not found: %v", missing)
}

var bugInManual = regexp.MustCompile("\\| Cause \\| `(.+)` \\|\n\\| Saved seed \\| `([^`]+).yaml`")

// The examples are another module, so for their seeds this finds the line of a test that asserts the cause.
func TestTheManualGivesTheCauseOfEachLibraryBug(t *testing.T) {
	manual, err := os.ReadFile("../docs/library-bugs.md")
	require.NoError(t, err)
	rows := bugInManual.FindAllStringSubmatch(string(manual), -1)
	require.Len(t, rows, strings.Count(string(manual), "| Saved seed |"))
	for _, row := range rows {
		id, path := row[1], row[2]
		example, name, isExample := strings.Cut(path, "/testdata/locksim/")
		if !isExample {
			assert.Equal(t, id, seeds(t, strings.TrimPrefix(path, "testdata/"))[0].findings(t)[0].ID(), path)
			continue
		}
		files, err := filepath.Glob(filepath.Join("..", example, "*_test.go"))
		require.NoError(t, err)
		asserted := regexp.MustCompile(`expect\.Broken\(.*"` + regexp.QuoteMeta(name) + `", checker\.\w+, "` + id + `"\)`)
		assert.True(t, slices.ContainsFunc(files, func(file string) bool {
			code, err := os.ReadFile(file)
			return err == nil && asserted.Match(code)
		}), "no test asserts that %s shows %s", path, id)
	}
}
