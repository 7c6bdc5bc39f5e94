package zkserver

import (
	"archive/zip"
	"encoding/binary"
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine/driver"
)

func TestHandshakeGivesTheSessionOnceHoweverTheBytesArrive(t *testing.T) {
	const id = 0x0100036ee8000007
	stream := make([]byte, 80)
	binary.BigEndian.PutUint64(stream[12:], id)
	for cut := range stream {
		var h handshake
		assert.ElementsMatch(t, []int64{id, 0}, []int64{h.session(stream[:cut]), h.session(stream[cut:])}, "cut at %d", cut)
	}
	assert.Zero(t, new(handshake).session([]byte("Zookeeper version: 3.8.0, built on")))
}

func TestAStatusBelievesOnlyAMajorityWithALeader(t *testing.T) {
	const (
		rest           = "ephemeral nodes dump:\nSessions with Ephemerals (1):\n0x2a:\n\t/x\n"
		leads          = "SessionTracker dump:\nSession Sets (1)/(1):\n1 expire at noon:\n\t0x2a\n" + rest
		leadsWithout   = "SessionTracker dump:\nSession Sets (0)/(0):\n" + rest
		follows        = "SessionTracker dump:\nGlobal Sessions(1):\n0x2a\t4000ms\n" + rest
		followsWithout = "SessionTracker dump:\nGlobal Sessions(0):\n" + rest
		electing       = "This ZooKeeper instance is not currently serving requests\n"
	)
	for name, c := range map[string]struct {
		dumps       []string
		alive, dead bool
	}{
		"a single server lists it":          {[]string{leads}, true, false},
		"a single server does not":          {[]string{leadsWithout}, false, true},
		"an answer is cut short":            {[]string{leadsWithout[:40]}, false, false},
		"a majority lists it":               {[]string{leads, "", follows}, true, false},
		"a majority does not":               {[]string{electing, followsWithout, leadsWithout}, false, true},
		"a follower lags":                   {[]string{leadsWithout, followsWithout, follows}, false, false},
		"a leader that is cut off drops it": {[]string{leadsWithout, electing, electing}, false, false},
		"a deposed leader still lists it":   {[]string{leads, leadsWithout, followsWithout}, false, false},
		"the leader is silent":              {[]string{"", follows, follows}, false, false},
	} {
		got := parseStatus(c.dumps)
		assert.Equal(t, c.alive, got.alive(0x2a), "%s: alive", name)
		assert.Equal(t, c.dead, got.dead(0x2a), "%s: dead", name)
	}
}

func TestTheVariableNamesAFolderOrAJar(t *testing.T) {
	home := filepath.Join(t.TempDir(), "apache [bin]")
	jar := filepath.Join(home, "lib", "zookeeper-3.9.4.jar")
	writeJar(t, jar, "zookeeper", "artifactId=zookeeper\r\nversion=3.9.4\r\n")
	writeJar(t, filepath.Join(home, "lib", "a-jute.jar"), "zookeeper-jute", "version=1.0.0\n")
	for _, value := range []string{home, filepath.Dir(jar), jar} {
		t.Setenv(homeVariable, value)
		release, jars, err := findJars()
		require.NoError(t, err)
		assert.Equal(t, "3.9.4", release)
		assert.Contains(t, jars, jar)
	}

	t.Setenv(homeVariable, t.TempDir())
	_, _, err := findJars()
	var missing *driver.MissingError
	require.ErrorAs(t, err, &missing, "a wrong setting must not fall back to another release")
	assert.Contains(t, missing.Cause, homeVariable)
}

func writeJar(t *testing.T, path, artifact, properties string) {
	require.NoError(t, os.MkdirAll(filepath.Dir(path), 0o700))
	file, err := os.Create(path)
	require.NoError(t, err)
	defer file.Close()
	archive := zip.NewWriter(file)
	entry, err := archive.Create("META-INF/maven/org.apache.zookeeper/" + artifact + "/pom.properties")
	require.NoError(t, err)
	_, err = entry.Write([]byte(properties))
	require.NoError(t, err)
	require.NoError(t, archive.Close())
}
