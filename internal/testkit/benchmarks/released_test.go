package benchmarks

import (
	"bufio"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/require"
)

const releasedCommit = "e2eef4d586acf12fcdff63dba4779304ea5739f8"

// commands has the programs of testdata, built.
type commands struct{ draw, releasedPlayer, player string }

func buildCommands(b *testing.B) commands {
	tree, bin := b.TempDir(), b.TempDir()
	archive := filepath.Join(bin, "released.tar")
	runIn(b, "../../..", "git", "archive", "-o", archive, releasedCommit)
	runIn(b, tree, "tar", "-xf", archive)
	require.NoError(b, os.CopyFS(filepath.Join(tree, "measure"), os.DirFS("testdata")))

	c := commands{filepath.Join(bin, "draw"), filepath.Join(bin, "released"), filepath.Join(bin, "player")}
	runIn(b, tree, "go", "build", "-o", c.draw, "./measure/draw")
	runIn(b, tree, "go", "build", "-o", c.releasedPlayer, "./measure/player")
	runIn(b, ".", "go", "build", "-o", c.player, "./testdata/player")
	return c
}

func runIn(b *testing.B, dir string, command ...string) {
	cmd := exec.Command(command[0], command[1:]...)
	cmd.Dir = dir
	out, err := cmd.CombinedOutput()
	require.NoError(b, err, "%s", out)
}

// drawn returns the files of a lock's first schedules, as the released commit draws them.
func (c commands) drawn(b *testing.B, lock string, cases int) (files []string) {
	dir := b.TempDir()
	for i := range cases {
		files = append(files, filepath.Join(dir, fmt.Sprint(i, ".yaml")))
	}
	runIn(b, dir, append([]string{c.draw, lock}, files...)...)
	return files
}

// A player is a process of testdata/player, with the settings of one of simrun's workers.
type player struct {
	paths   io.Writer
	answers *bufio.Reader
}

func startPlayer(b *testing.B, program, lock string) *player {
	cmd := exec.Command(program, lock)
	cmd.Env = append(os.Environ(), "GOMAXPROCS=1", "GOGC=400", "LOCKSIM_RUNTIME=stock")
	cmd.Stderr = os.Stderr
	paths, err := cmd.StdinPipe()
	require.NoError(b, err)
	answers, err := cmd.StdoutPipe()
	require.NoError(b, err)
	require.NoError(b, cmd.Start())
	b.Cleanup(func() { _, _ = paths.Close(), cmd.Wait() })
	return &player{paths: paths, answers: bufio.NewReader(answers)}
}

func (p *player) play(b *testing.B, files []string) (played []work) {
	for _, file := range files {
		_, err := fmt.Fprintln(p.paths, file)
		require.NoError(b, err)
		w := work{cases: 1}
		_, err = fmt.Fscanln(p.answers, &w.took, &w.ops)
		require.NoError(b, err, file)
		played = append(played, w)
	}
	return played
}
