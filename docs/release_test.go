//go:build release

// These tests use the archive that scripts/try-release has built, on a machine with no Go.

package docs_test

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

const dist = ".release/dist"

// A machine has a home of its own, and every program of this one but Go.
type machine struct {
	t          *testing.T
	home, path string
}

func newMachine(t *testing.T) *machine {
	m := &machine{t: t, home: t.TempDir(), path: t.TempDir()}
	for _, folder := range slices.Backward(filepath.SplitList(os.Getenv("PATH"))) {
		programs, _ := filepath.Glob(filepath.Join(folder, "*")) // a folder that is not there has none
		for _, program := range programs {
			link := filepath.Join(m.path, filepath.Base(program))
			_ = os.Remove(link) // an earlier folder of PATH wins
			require.NoError(t, os.Symlink(program, link))
		}
	}
	require.NoError(t, os.Remove(filepath.Join(m.path, "go")))
	require.NoError(t, os.RemoveAll(filepath.Join(m.path, "simrun")))
	return m
}

// run runs a script in the machine's home. $ROOT is the checkout.
func (m *machine) run(script string, variables ...string) (status int, output string) {
	cmd := exec.CommandContext(m.t.Context(), "bash", "-eo", "pipefail", "-c", script)
	cmd.Dir = m.home
	cmd.Env = append([]string{"HOME=" + m.home, "PATH=" + m.path, "TMPDIR=" + os.TempDir(), "ROOT=" + root(m.t)}, variables...)
	out, _ := cmd.CombinedOutput() // the status says how it went
	return cmd.ProcessState.ExitCode(), string(out)
}

// expect runs a script that must exit with a status, and returns its output.
func (m *machine) expect(status int, script string) string {
	m.t.Helper()
	got, output := m.run(script)
	require.Equal(m.t, status, got, "%s\n%s", script, output)
	return output
}

// install follows docs/install.md.
func (m *machine) install() {
	m.expect(0, regexp.MustCompile("(?s)```sh\n(.*?)```").FindStringSubmatch(readForThisRelease(m.t, "docs/install.md"))[1])
	m.path = filepath.Join(m.home, ".local", "bin") + ":" + m.path
}

func root(t *testing.T) string {
	folder, err := filepath.Abs("..")
	require.NoError(t, err)
	return folder
}

// readForThisRelease returns a file's text, changed to download the archive that has been built here.
func readForThisRelease(t *testing.T, name string) string {
	const published = "https://github.com/locksim/locksim/releases/latest/download"
	text := read(t, name)
	require.Contains(t, text, published)
	return strings.NewReplacer(published, "file://"+filepath.Join(root(t), dist), "linux_amd64", "linux_"+runtime.GOARCH).Replace(text)
}

const flawedAdapter = `--exec 'python3 "$ROOT/internal/process/client/testdata/adapter.py" blind' --server redis`

func TestTheReleaseNeedsNoGo(t *testing.T) {
	m := newMachine(t)
	m.install()

	var built struct{ Version string }
	require.NoError(t, json.Unmarshal([]byte(read(t, dist+"/metadata.json")), &built))
	assert.Equal(t, "simrun version v"+built.Version+"\n", m.expect(0, "simrun --version"))
	assert.Contains(t, m.expect(0, `tar -xzOf "$ROOT"/`+dist+"/*.tar.gz NOTICES"), "go.etcd.io/etcd/server")

	assert.Contains(t, m.expect(0, "simrun"), "How etcd-cas lost an update")
	assert.Contains(t, m.expect(1, "simrun run --faults pause --seed 1 --first "+flawedAdapter), "wrong-delete:release:DEL")
	assert.Contains(t, m.expect(1, "simrun run etcd-blind-delete --seed 1 --first"), "protocols/etcd/")
	assert.Contains(t, m.expect(0, "simrun run redis-nx --faults pause --cases 10 --seed 1"), "10 cases: passed")

	// A build from source saved these, with their digests.
	const patched = "testdata/seeds/etcd-election-lease-overrun+partition.yaml"
	for seed, status := range map[string]int{
		"testdata/seeds/sqlite-row-data-pause.yaml": 0,
		"testdata/seeds/etcd-cas-data-pause.yaml":   0,
		patched: 1,
	} {
		digest := regexp.MustCompile(`digest: (\w+)`).FindStringSubmatch(read(t, seed))[1]
		assert.Regexp(t, `Digest\s+`+digest, m.expect(status, `simrun replay "$ROOT"/`+seed))
	}

	// Each of these needs the patch.
	m.expect(0, "simrun run etcd-concurrency --faults skew --cases 3 --seed 1")
	topology := m.expect(0, "simrun run redis-nx --topology sentinel --faults none --cases 1 --seed 1")
	assert.NotContains(t, topology, "without locksim's patch")
	assert.Contains(t, m.expect(3, `LOCKSIM_RUNTIME=stock simrun replay "$ROOT"/`+patched), "LOCKSIM_RUNTIME is stock")
}
