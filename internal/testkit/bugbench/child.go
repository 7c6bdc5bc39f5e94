package bugbench

import (
	"bytes"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/testkit/bugbench/mutate"
	"github.com/locksim/locksim/internal/testkit/bugbench/results"
)

// jobVariable holds the job of a child process, as JSON.
const jobVariable = "LOCKSIM_BUGBENCH_JOB"

// A job is one search to make.
type job struct {
	results.Key
	// Cap is the most cases that it may run. Zero leaves the length to the default search.
	Cap int
	// Progress is the file to which the child adds its record so far, after each case.
	Progress string
}

// finishedBy reports whether an earlier record, which may be nil, leaves the job nothing to learn.
func (j job) finishedBy(earlier *results.Record) bool {
	if earlier == nil {
		return false
	}
	longEnough := j.Cap > 0 && earlier.Planned >= j.Cap
	return !earlier.Capped || longEnough
}

// death matches the line with which Go ends a process.
var death = regexp.MustCompile(`(?m)^(panic|fatal error): .*`)

// inChild makes the search in another process. If Go ends that process, the record is undecided.
// Any other failure, a signal included, says nothing about the lock, and is an error.
func (j job) inChild(t *testing.T, lock Lock) (results.Record, error) {
	var record results.Record
	self, err := os.Executable()
	if err != nil {
		return record, err
	}
	j.Progress = filepath.Join(t.TempDir(), "progress")
	defer os.Remove(j.Progress)
	encoded, _ := json.Marshal(j) // strings and numbers always encode
	cmd := exec.CommandContext(t.Context(), self, "-test.run=^"+regexp.QuoteMeta(t.Name())+"$")
	cmd.Env = append(os.Environ(), jobVariable+"="+string(encoded), mutate.Variable+"="+lock.Mutant, "GOMAXPROCS=1", "GOGC=400")
	began := time.Now()
	output, failure := cmd.CombinedOutput()
	lastWords := death.Find(output)
	if failure != nil && lastWords == nil {
		return record, fmt.Errorf("%w\n%s", failure, output)
	}
	progress, err := os.ReadFile(j.Progress)
	if err != nil {
		return record, fmt.Errorf("%w\n%s", err, output)
	}
	progress = bytes.TrimSpace(progress)
	if err := json.Unmarshal(progress[bytes.LastIndexByte(progress, '\n')+1:], &record); err != nil {
		return record, err
	}
	if failure != nil {
		record.Seconds = time.Since(began).Seconds()
		undecided(&record, record.Cases+1, string(lastWords))
	}
	return record, nil
}

// serveJob makes this process's search and ends the test, if the process is a child. Otherwise it does nothing.
func serveJob(t *testing.T, locks []Lock) {
	encoded := os.Getenv(jobVariable)
	if encoded == "" {
		return
	}
	var j job
	require.NoError(t, json.Unmarshal([]byte(encoded), &j))
	i := slices.IndexFunc(locks, func(l Lock) bool { return l.Name == j.Lock })
	require.GreaterOrEqual(t, i, 0, "the test has no lock named %s", j.Lock)
	progress, err := os.Create(j.Progress)
	require.NoError(t, err)
	defer progress.Close()
	require.NoError(t, j.measure(t.Context(), locks[i], json.NewEncoder(progress).Encode))
	t.SkipNow()
}
