//go:build unix

package zkserver

import (
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/process"
)

func installed(t *testing.T) installation {
	in, err := findInstallation(false)
	if driver.Skippable(err) {
		t.Skip(err)
	}
	require.NoError(t, err)
	return in
}

func TestAServerOnItsOwnClockIsRefused(t *testing.T) {
	in := installed(t)
	classes, err := compileLauncher(in)
	require.NoError(t, err)
	// With the launcher's classes last, ZooKeeper's own clock class wins.
	_, err = runLauncher(in, 1, Stock.timing, in.classPath()+":"+classes)
	assertRefusedForItsClock(t, in, err)
}

// realTimeClass is ZooKeeper's clock class as a release might write it. It avoids
// System.nanoTime, which in an ensemble is rewritten to read the simulated clock.
const realTimeClass = `package org.apache.zookeeper.common;
public class Time {
    public static long currentElapsedTime() { return System.currentTimeMillis(); }
    public static long currentWallTime() { return System.currentTimeMillis(); }
    public static java.util.Date elapsedTimeToDate(long then) { return new java.util.Date(then); }
}`

func TestAnEnsembleOnItsOwnClockIsRefused(t *testing.T) {
	in := installed(t)
	classes, err := compileLauncher(in)
	require.NoError(t, err)
	dir := t.TempDir()
	source := filepath.Join(dir, "Time.java")
	require.NoError(t, os.WriteFile(source, []byte(realTimeClass), 0o600))
	_, err = process.Output(in.javac, "-d", dir, source)
	require.NoError(t, err)
	_, err = runLauncher(in, ensembleSize, Stock.timing, in.classPath(dir, classes))
	assertRefusedForItsClock(t, in, err)
}

func assertRefusedForItsClock(t *testing.T, in installation, err error) {
	t.Helper()
	var missing *driver.MissingError
	require.ErrorAs(t, err, &missing)
	assert.Contains(t, missing.Cause, "ZooKeeper "+in.release+" does not follow the simulated clock")
	assert.True(t, missing.Refused)
}

func TestALauncherThatDoesNotCompileNamesTheRelease(t *testing.T) {
	in := installed(t)
	t.Setenv("XDG_CACHE_HOME", t.TempDir())
	// This release has none of the classes that the launcher extends.
	in.release, in.jars = "9.9.9", []string{filepath.Join(t.TempDir(), "zookeeper.jar")}
	writeJar(t, in.jars[0], "zookeeper", "version=9.9.9\n")
	_, err := startLauncher(in, 1, Stock.timing)
	assert.ErrorContains(t, err, "the launcher does not compile against ZooKeeper 9.9.9")
}

func TestALauncherThatCannotStartNamesTheRelease(t *testing.T) {
	in := installed(t)
	_, err := runLauncher(in, 1, Stock.timing, in.classPath()) // without the launcher's classes
	require.ErrorContains(t, err, "starting ZooKeeper "+in.release+" on simulated time")
	assert.ErrorContains(t, err, "ClassNotFoundException", "the end of its log")
}

func TestALauncherThatDiesIsReportedAndReplaced(t *testing.T) {
	installed(t)
	spec := driver.Spec{Slot: 1}
	first, err := Stock.Prepare(t.Context(), spec)
	require.NoError(t, err)
	l := first.(*simulated).launcher
	_, _ = l.call(command{kind: '?'}, time.Hour, driver.Epoch)
	_, err = l.call(command{kind: doTick}, time.Hour, driver.Epoch)
	require.ErrorContains(t, err, "java died")
	require.ErrorContains(t, err, "unknown command", "the end of its log")

	second, err := Stock.Prepare(t.Context(), spec)
	require.NoError(t, err)
	follows, err := second.(*simulated).launcher.followsClock()
	require.NoError(t, err)
	assert.True(t, follows)
}

func TestAnEnsembleThatNeverFormsLeavesNothingRunning(t *testing.T) {
	in := installed(t)
	dir := t.TempDir()
	// The first server is real. It has no majority, since the others hang.
	script := `#!/bin/sh
echo $$ "$PWD" >> '` + dir + `/started'
case "$*" in *zoo1.cfg) exec '` + in.java + `' "$@";; esac
echo hanging; exec sleep 600
`
	in.java = filepath.Join(dir, "java")
	require.NoError(t, os.WriteFile(in.java, []byte(script), 0o700))

	_, err := startWallClock(t.Context(), in, ensembleSize, Stock.timing, 2*time.Second)
	require.ErrorContains(t, err, "did not form within 2s: 0 of 3 servers are serving")
	require.ErrorContains(t, err, "hanging", "the end of a log")

	started, err := os.ReadFile(filepath.Join(dir, "started"))
	require.NoError(t, err)
	lines := strings.Split(strings.TrimSpace(string(started)), "\n")
	require.Len(t, lines, ensembleSize)
	for _, line := range lines {
		number, folder, _ := strings.Cut(line, " ")
		pid, err := strconv.Atoi(number)
		require.NoError(t, err)
		require.ErrorIs(t, syscall.Kill(pid, 0), syscall.ESRCH)
		assert.NoDirExists(t, folder)
	}
}

func TestARunningServerDoesNotStandInForAnotherInstallation(t *testing.T) {
	installed(t)
	_, err := Stock.Prepare(t.Context(), driver.Spec{})
	require.NoError(t, err)
	t.Setenv(homeVariable, t.TempDir())
	_, err = Stock.Prepare(t.Context(), driver.Spec{})
	require.ErrorContains(t, err, "neither ZooKeeper's jar nor a folder that holds it")
}
