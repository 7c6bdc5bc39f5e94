//go:build release

package docs_test

import (
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"go.yaml.in/yaml/v3"
)

// A workflow is examples/github/campaign.yml. Its commands run as they are written. Only
// GitHub can run its actions, so here the machines pass their artifacts through a folder.
type workflow struct {
	Env  map[string]string
	Jobs struct{ Shard, Merge job }

	t         *testing.T
	artifacts string
}

type job struct {
	If       string
	Strategy struct{ Matrix struct{ Shard []string } }
	Steps    []struct {
		If, Uses, Run string
		With          struct{ Name, Pattern, Path string }
	}
}

const (
	runID        = "21474836470"
	afterFailure = "${{ !cancelled() }}"
)

var expression = regexp.MustCompile(`\$\{\{ (.*?) \}\}`)

func readWorkflow(t *testing.T) *workflow {
	w := &workflow{t: t, artifacts: t.TempDir()}
	require.NoError(t, yaml.Unmarshal([]byte(readForThisRelease(t, "examples/github/campaign.yml")), w))
	require.Equal(t, afterFailure, w.Jobs.Merge.If)
	return w
}

// search runs the job of each shard.
func (w *workflow) search() {
	shards := w.Jobs.Shard.Strategy.Matrix.Shard
	for _, shard := range shards {
		status, output := w.run(w.Jobs.Shard, map[string]string{"matrix.shard": shard, "strategy.job-total": strconv.Itoa(len(shards))})
		w.t.Logf("shard %s: exit status %d\n%s", shard, status, output)
	}
}

func (w *workflow) merge() (status int, output string) { return w.run(w.Jobs.Merge, nil) }

// run runs a job on a new machine, and returns the status and the output of its last command.
func (w *workflow) run(j job, matrix map[string]string) (status int, output string) {
	m, temp := newMachine(w.t), w.t.TempDir()
	addedPath := filepath.Join(temp, "path")
	variables := []string{"RUNNER_TEMP=" + temp, "GITHUB_PATH=" + addedPath}
	values := map[string]string{"github.run_id": runID, "runner.temp": temp}
	maps.Copy(values, matrix)
	for name, value := range w.Env {
		variables, values["env."+name] = append(variables, name+"="+value), value
	}
	expand := func(text string) string {
		return expression.ReplaceAllStringFunc(text, func(match string) string {
			name := expression.FindStringSubmatch(match)[1]
			require.Contains(w.t, values, name)
			return values[name]
		})
	}

	for _, step := range j.Steps {
		action, _, _ := strings.Cut(step.Uses, "@")
		switch {
		case status != 0 && step.If != afterFailure:
		case action == "actions/upload-artifact":
			w.upload(expand(step.With.Name), expand(step.With.Path))
		case action == "actions/download-artifact":
			w.download(step.With.Pattern, expand(step.With.Path))
		case action == "":
			status, output = m.run(expand(step.Run), variables...)
			added, _ := os.ReadFile(addedPath) // no file adds nothing
			m.path = strings.ReplaceAll(string(added), "\n", ":") + m.path
		}
	}
	return status, output
}

func (w *workflow) upload(name, folder string) {
	artifact := filepath.Join(w.artifacts, name)
	require.NoError(w.t, os.RemoveAll(artifact))
	require.NoError(w.t, os.CopyFS(artifact, os.DirFS(folder)))
}

func (w *workflow) download(pattern, folder string) {
	artifacts, err := filepath.Glob(filepath.Join(w.artifacts, pattern))
	require.NoError(w.t, err)
	for _, artifact := range artifacts {
		require.NoError(w.t, os.CopyFS(filepath.Join(folder, filepath.Base(artifact)), os.DirFS(artifact)))
	}
}

func TestTheReleaseRunsTheCampaignWorkflow(t *testing.T) {
	w := readWorkflow(t)
	w.Env["SEARCH"] += " --cases 40 --faults pause"
	w.search()
	status, output := w.merge()
	require.Zero(t, status, output)
	assert.Contains(t, output, "40 cases: passed")

	require.NoError(t, os.RemoveAll(filepath.Join(w.artifacts, "shard-2")))
	status, output = w.merge()
	assert.Equal(t, 3, status, output)
	assert.Contains(t, output, "missing shard 2/")
}

func TestTheReleaseFailsTheCampaignWorkflowOfAFlawedAdapter(t *testing.T) {
	w := readWorkflow(t)
	w.Env["LOCK"], w.Env["ADAPTER"], w.Env["SEARCH"] = "", flawedAdapter, "--cases 24 --faults overrun"
	w.search()
	status, output := w.merge()
	require.Equal(t, 1, status, output)
	assert.Contains(t, output, "wrong-delete:release:DEL")

	findings := filepath.Join(w.artifacts, "findings")
	assert.FileExists(t, filepath.Join(findings, "results.xml"))
	schedules, err := filepath.Glob(filepath.Join(findings, "*lease*.yaml"))
	require.NoError(t, err)
	assert.NotEmpty(t, schedules)
}
