package main

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/require"
)

// serverSettings passes on to a script where the servers and their cache are.
func serverSettings(t *testing.T) []string {
	cache, err := os.UserCacheDir()
	require.NoError(t, err)
	settings := slices.DeleteFunc(os.Environ(), func(v string) bool { return !strings.HasPrefix(v, "LOCKSIM_") })
	// A script's own temporary folder is too deep for a unix socket.
	return append(settings, "XDG_CACHE_HOME="+cache, "TMPDIR="+os.TempDir())
}
