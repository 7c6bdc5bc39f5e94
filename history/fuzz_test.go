package history_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
)

// fuzz requires that a file is refused, or else that its history can be checked, and
// is the same when written and read again.
func fuzz(f *testing.F, seeds ...string) {
	for _, seed := range seeds {
		f.Add(seed)
	}
	f.Fuzz(func(t *testing.T, file string) {
		h, err := history.Decode(strings.NewReader(file), history.DecodeOptions{})
		if err != nil {
			require.NotContains(t, err.Error(), "\x1b", "an error passes the file's control characters on")
			return
		}
		_, err = checker.Check(t.Context(), h, checker.Options{MaxSteps: 10_000})
		require.NoError(t, err)
		require.Equal(t, h.Digest(), decode(t, encode(t, h)).Digest())
	})
}

func FuzzJSONLines(f *testing.F) {
	seeds := []string{sample(f, "version-1.jsonl"), sample(f, "version-2.jsonl"),
		`{"client":1,"op":"stop","grant":1,"call":"2026-03-04T10:00:00Z"}`,
		handover(epochMS, ttl30), `{"version":1,"unit":"s"}` + "\n" + handover(fractional, `,"ttl":0.5`)}
	paths, err := filepath.Glob("../testdata/histories/*.jsonl")
	require.NoError(f, err)
	for _, path := range paths {
		file, err := os.ReadFile(path)
		require.NoError(f, err)
		seeds = append(seeds, string(file))
	}
	fuzz(f, seeds...)
}

func FuzzJepsenEDN(f *testing.F) {
	fuzz(f, sample(f, "jepsen.edn"), "["+sample(f, "jepsen.edn")+"]",
		`#a.Op{:type :invoke :f :lock :process 1 :value [1 #{\a 1.5M}]}`,
		`{:type :invoke :f :lock :process 0}{:type :ok :f :lock :process 0 :value #:a{:token 1 :b ##Inf} :x #object[a 0x1 #"b"]}`)
}

func FuzzJepsenText(f *testing.F) {
	fuzz(f, sample(f, "jepsen.txt"), calls("0 acquire ok [1 {:fence 2}]", "0 renew fail nil\t:timeout"),
		calls("0 lock ok nil", "0 lock ok nil", "0 unlock ok nil", "0 unlock ok nil",
			"0 lock ok nil", "0 unlock info nil", "2 lock ok nil", "2 unlock fail nil\ta\nb"))
}
