package seedfile

import (
	"bytes"
	"os"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/schedule"
)

const clean = `version: 1
protocol: etcd-cas
clients: 2
ttl: 30s
faults:
  - {kind: pause, client: A, at: before-write, for: 45s}
`

func resolved(t *testing.T, text string) schedule.Schedule {
	t.Helper()
	f, err := Decode(strings.NewReader(text))
	require.NoError(t, err)
	s, err := schedule.Resolve(f.Schedule)
	require.NoError(t, err)
	return s
}

func TestTheDefaultsAreLeftOutAgain(t *testing.T) {
	assert.Equal(t, clean, string(Encode(File{Protocol: "etcd-cas", Schedule: resolved(t, clean)})))
}

func TestGeneratedSchedulesAreValidAndSurviveTheirFile(t *testing.T) {
	generator := schedule.Space{
		Kinds: schedule.Kinds(), Promised: [][]schedule.Kind{{}, schedule.ClientKinds()}, Servers: 5, Workers: 3, Roles: []string{"primary", "replicas"},
		Targets: map[schedule.Kind][]int{schedule.Compact: {0}, schedule.Evict: {0}, schedule.Jump: {0, 3}, schedule.Stall: {1}, schedule.Restart: {2}, schedule.Failover: {4}},
	}.Generator()
	for seed := range 300 {
		want, err := schedule.Resolve(generator.Example(seed))
		require.NoError(t, err)
		require.Equal(t, want, resolved(t, string(Encode(File{Schedule: want}))))
	}
}

func TestFilesAsPeopleSaveAndTypeThem(t *testing.T) {
	utf16, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(clean)
	require.NoError(t, err)
	for name, text := range map[string]string{
		"CRLF":             strings.ReplaceAll(clean, "\n", "\r\n"),
		"BOM":              "\ufeff" + clean,
		"UTF-16":           utf16,
		"blank lines":      "\n# mine\n" + strings.ReplaceAll(clean, "\n", "  \n\n"),
		"capitals":         strings.ToUpper(clean),
		"lower case":       strings.ToLower(clean),
		"spaced units":     strings.NewReplacer("30s", "30 s", "45s", "0.75 minutes").Replace(clean),
		"no-break spaces":  strings.ReplaceAll(clean, " ", "\u00a0"),
		"underscores":      strings.Replace(clean, "before-write", "before_write", 1),
		"document markers": "---\n" + clean + "---\n",
		"block style":      "faults:\n- kind: pause\n  client: A\n",
	} {
		assert.Equal(t, resolved(t, clean), resolved(t, text), name)
	}
}

func TestATimeCanStandForAnAnchor(t *testing.T) {
	f := resolved(t, "faults: [{kind: crash, client: B, at: 12s}]").Faults[0]
	assert.Equal(t, schedule.AtStart, f.At)
	assert.Equal(t, 12*time.Second, f.After)
}

func TestValuesAreReadAsTheyWereTyped(t *testing.T) {
	s := resolved(t, `
clients: "3"
names: [null, 007, no]
rounds: 010
locks: orders
renew: No
faults: {kind: stall, servers: 2}`)
	assert.Equal(t, []string{"null", "007", "no"}, s.Names)
	assert.Equal(t, 10, s.Rounds)
	assert.Equal(t, []string{"orders"}, s.Locks)
	assert.True(t, s.NoRenew)
	assert.Equal(t, []int{2}, s.Faults[0].Servers)
	assert.Equal(t, s, resolved(t, string(Encode(File{Schedule: s}))))
}

func TestTheFormatHasEveryFieldOfASchedule(t *testing.T) {
	for part, format := range map[reflect.Type]reflect.Type{
		reflect.TypeFor[schedule.Schedule](): reflect.TypeFor[document](),
		reflect.TypeFor[schedule.Fault]():    reflect.TypeFor[fault](),
	} {
		for field := range part.Fields() {
			_, found := format.FieldByName(field.Name)
			assert.True(t, found, "%v has no key for %v.%s", format, part, field.Name)
		}
	}
}

func TestMistakesNameTheLineAndTheCause(t *testing.T) {
	for _, c := range [][3]string{
		{"clients:", "clints:", `line 3: unknown field "clints": did you mean "clients"?`},
		{"pause", "puase", `line 6: fault 1: kind: unknown kind "puase": did you mean "pause"?`},
		{"for:", "fr:", `line 6: unknown field "fr": did you mean "for"?`},
		{"45s", "-45s", "line 6: fault 1: for: -45s is negative"},
		{"45s", "0s", "line 6: for: it cannot be zero"},
		{"30s", "30", `line 4: ttl: "30" is not a duration with a unit`},
		{"30s", "", "line 4: ttl has no value"},
		{"client: A", "client: C", `line 6: fault 1: client: unknown client "C"`},
		{"client: A, ", "", "line 6: fault 1: client: it is missing"},
		{"for: 45s", "by: 45s", "line 6: fault 1: by: pause does not use it"},
		{"for: 45s", "round: 2", "line 6: fault 1: round: 2 is outside the limits, 1 to 1"},
		{"version: 1", "novelty: 1\nversion: 6", "line 2: this file is version 6"},
		{"ttl: 30s", "ttls: [30s]", "line 4: ttls: 1 TTLs for 2 clients"},
		{"ttl: 30s", "ttls: [30s, 10]", "line 4: "},
		{"ttl: 30s", "on-wake: renwe", `did you mean "renew"`},
		{"clients: 2", "clients: 101", "line 3: clients: 101 is outside the limits, 1 to 100"},
		{"clients: 2", "clients: 2\nClients: 3", "line 4: clients is given twice"},
		{"clients: 2", "names: [A, probe]", `line 3: names: "probe" is already taken`},
		{"clients: 2", "rounds: 9000\nwork: 1h", "line 3: rounds: with its faults the case could last"},
		{"clients: 2", "names: &n [A, B]\nlocks: *n", "line 4: locks: expected a single value"},
		{"clients: 2", "names: " + strings.Repeat("[", 500) + strings.Repeat("]", 500), "line 3: names: expected a single value"},
		{"clients: 2", "clients: 2.5", `line 3: clients: "2.5" is not a whole number`},
		{"clients: 2", "vary: maybe", `line 3: vary: "maybe" is not true or false`},
		{"clients: 2", "verdicts: {leese: ok}", `line 3: unknown field "leese": did you mean "lease"?`},
		{"clients: 2", "verdicts: {lease: okay}", `line 3: lease: unknown verdict "okay": did you mean "ok"?`},
		{"clients: 2", "found: 7", `line 3: expected fields such as "seed: ..."`},
		{"clients: 2", "<<: {clients: 3}", `line 3: unknown field "<<"`},
		{"45s}", "45s", "line 5: did not find expected ',' or '}' (the mistake may be below the line named"},
		{"version: 1", "version: 1: 2", "or on line 1 if none is"},
		{"clients: 2", "clients: 2: 3", "it is not YAML: yaml: line 3: mapping values are not allowed"},
		{"clients: 2", "names: [caf\xe9, B]", "line 3: it is not plain text in UTF-8"},
		{"clients: 2", "names: [A\x00, B]", "line 3: it is not plain text in UTF-8"},
		{"clients: 2", `names: ["A\_1", B]`, `line 3: names: "A\u00a01" has a character that does not print`},
		{"45s}\n", "45s}\n---\nclients: 3\n", "a file holds only one"},
		{clean, "", "it is empty"},
		{clean, strings.Repeat("#\n", maxFileSize), "larger than 256 KiB"},
	} {
		_, err := Decode(strings.NewReader(strings.Replace(clean, c[0], c[1], 1)))
		assert.ErrorContains(t, err, c[2])
	}
}

func TestVersion1KeepsOpening(t *testing.T) {
	data, err := os.ReadFile("../../../testdata/formats/seed-v1.yaml")
	require.NoError(t, err)
	f, err := Decode(bytes.NewReader(data))
	require.NoError(t, err)
	assert.Equal(t, File{
		Protocol: "redlock",
		Schedule: schedule.Schedule{
			Seed: 9, Clients: 2, Names: []string{"api", "cron"}, Workers: 2, Locks: []string{"a", "b"}, Workload: "upload", Cluster: true,
			TTL: 8 * time.Second, Rounds: 3, Work: time.Second, Think: 50 * time.Millisecond, Patience: 90 * time.Second,
			Vary: true, Together: true, NoRenew: true, Recheck: true, Reenter: true, Shared: true, OnError: schedule.Idle,
			Faults: []schedule.Fault{
				{
					Kind: schedule.Delay, Client: "cron", At: schedule.AtAcquire, Round: 2, After: time.Millisecond, Message: 3,
					For: 9 * time.Second, Mode: schedule.Reply, Servers: []int{1, 4},
				},
				{Kind: schedule.Skew, Client: "api", At: schedule.AtStart, By: -2 * time.Second, Drift: 0.5},
				{Kind: schedule.Partition, Client: "api", At: schedule.AtWork, For: time.Second, Link: schedule.ResourceLink},
			},
		},
		Found: Origin{Seed: 7, Case: 12}, Wall: true, Digest: "0123456789012345",
		Verdicts: map[checker.Property]checker.Verdict{"exclusion": "broken", "token": "n/a"},
	}, f)
	assert.Equal(t, string(data), string(Encode(f)))
}

func TestVersion2KeepsOpening(t *testing.T) {
	data, err := os.ReadFile("../../../testdata/formats/seed-v2.yaml")
	require.NoError(t, err)
	f, err := Decode(bytes.NewReader(data))
	require.NoError(t, err)
	assert.Equal(t, File{
		Protocol: "redis-watchdog",
		Schedule: schedule.Schedule{
			Clients: 2, TTL: 30 * time.Second, TTLs: []time.Duration{30 * time.Second, 1500 * time.Millisecond},
			Linger: true, OnWake: schedule.Reenter, Faults: []schedule.Fault{{Kind: schedule.Cancel, Client: "A", At: schedule.AtWork}},
		},
		Verdicts: map[checker.Property]checker.Verdict{"notice": "ok", "retention": "n/a", "handover": "broken"},
	}, f)
	assert.Equal(t, string(data), string(Encode(f)))
}

func TestVersion3KeepsOpening(t *testing.T) {
	data, err := os.ReadFile("../../../testdata/formats/seed-v3.yaml")
	require.NoError(t, err)
	f, err := Decode(bytes.NewReader(data))
	require.NoError(t, err)
	assert.Equal(t, File{Protocol: "etcd-concurrency", Schedule: schedule.Schedule{
		Seed: 7, Clients: 2, TTL: 30 * time.Second, Runtime: schedule.Patched, Faults: []schedule.Fault{
			{Kind: schedule.Pause, Client: "A", At: schedule.AtAcquire, Point: 12, For: 45 * time.Second},
			{Kind: schedule.Skew, Client: "B", At: schedule.AtStart, Zone: -8 * time.Hour},
		},
	}}, f)
	assert.Equal(t, string(data), string(Encode(f)))
}

func TestVersion4KeepsOpening(t *testing.T) {
	data, err := os.ReadFile("../../../testdata/formats/seed-v4.yaml")
	require.NoError(t, err)
	f, err := Decode(bytes.NewReader(data))
	require.NoError(t, err)
	assert.Equal(t, File{Protocol: "etcd-cas", Schedule: schedule.Schedule{
		Clients: 2, TTL: 30 * time.Second, Faults: []schedule.Fault{
			{Kind: schedule.Reject, Client: "A", At: schedule.AtRenew, Visit: 2, For: 45 * time.Second, Mode: schedule.OutOfMemory},
			{Kind: schedule.Compact, Client: "B", At: schedule.AtAcquire, Message: 5},
		},
	}}, f)
	assert.Equal(t, string(data), string(Encode(f)))
}

func TestVersion5KeepsOpening(t *testing.T) {
	data, err := os.ReadFile("../../../testdata/formats/seed-v5.yaml")
	require.NoError(t, err)
	f, err := Decode(bytes.NewReader(data))
	require.NoError(t, err)
	assert.Equal(t, File{Protocol: "redis-nx", Schedule: schedule.Schedule{
		Topology: "sentinel", ServerConfig: []string{"maxmemory 10mb\nmaxmemory-policy allkeys-lru\n"},
		Clients: 2, TTL: 30 * time.Second, Faults: []schedule.Fault{
			{Kind: schedule.Evict, Client: "A", At: schedule.AtWork},
			{Kind: schedule.Stall, Client: "B", At: schedule.AtAcquire, For: 45 * time.Second, Members: []string{"replicas"}},
		},
	}}, f)
	assert.Equal(t, string(data), string(Encode(f)))
}

func TestSettingsComeBackAsTheyWereSaved(t *testing.T) {
	saved := File{Schedule: schedule.Schedule{ServerConfig: []string{"  heartbeat-interval: 500\n  election-timeout: 5000\n"}}}
	opened, err := Decode(bytes.NewReader(Encode(saved)))
	require.NoError(t, err)
	assert.Equal(t, saved.Schedule.ServerConfig, opened.Schedule.ServerConfig)
}

func TestAFileWithADigestWasSavedOnTheStockRuntimeUnlessItSaysOtherwise(t *testing.T) {
	for text, want := range map[string]schedule.Runtime{
		"clients: 2":                    "",
		"digest: abc":                   schedule.Stock,
		"digest: abc\nruntime: Patched": schedule.Patched,
		"digest: abc\nclock: wall":      "",
		"digest: abc\nfaults: {kind: pause, client: A, point: 3}": "",
	} {
		f, err := Decode(strings.NewReader(text))
		require.NoError(t, err)
		assert.Equal(t, want, f.AsSaved().Runtime, text)
	}
}

func FuzzDecode(f *testing.F) {
	full, err := os.ReadFile("../../../testdata/formats/seed-v1.yaml")
	require.NoError(f, err)
	f.Add([]byte(clean))
	f.Add(full)
	f.Fuzz(func(t *testing.T, data []byte) {
		file, err := Decode(bytes.NewReader(data))
		if err != nil {
			return
		}
		want, err := schedule.Resolve(file.Schedule)
		require.NoError(t, err)
		assert.Equal(t, want, resolved(t, string(Encode(file))))
	})
}
