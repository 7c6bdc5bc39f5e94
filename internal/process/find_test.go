//go:build linux

package process

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine/driver"
)

func TestFind(t *testing.T) {
	root := t.TempDir()
	for _, folder := range []string{"named/bin", "path", "usual/15", "usual/16"} {
		require.NoError(t, os.MkdirAll(filepath.Join(root, folder), 0o755))
		require.NoError(t, os.WriteFile(filepath.Join(root, folder, "server"), nil, 0o755))
	}
	for name, c := range map[string]struct{ variable, path, places, want, cause string }{
		"the variable names it":        {variable: "/named/bin/server", path: "/path", want: "/named/bin"},
		"the variable names a prefix":  {variable: "/named", path: "/path", want: "/named/bin"},
		"PATH before the usual places": {path: "/path", places: "/usual/*", want: "/path"},
		"the latest usual place":       {places: "/usual/*", want: "/usual/16"},
		"a wrong variable":             {variable: "/typo", path: "/path", cause: "LOCKSIM_TEST is"},
		"nowhere":                      {cause: "server is not installed"},
	} {
		t.Run(name, func(t *testing.T) {
			if c.variable != "" {
				t.Setenv("LOCKSIM_TEST", root+c.variable)
			}
			t.Setenv("PATH", root+c.path)
			got, err := Program{Name: "server", Env: "LOCKSIM_TEST", Places: []string{root + c.places}}.Find()
			if c.cause != "" {
				var missing *driver.MissingError
				require.ErrorAs(t, err, &missing)
				assert.Contains(t, missing.Cause, c.cause)
				assert.Equal(t, c.variable != "", missing.Named)
				assert.False(t, missing.Refused)
				return
			}
			require.NoError(t, err)
			assert.Equal(t, root+c.want+"/server", got)
		})
	}
}

func TestANamedServerWithNoCompilerIsStillNamed(t *testing.T) {
	t.Setenv("PATH", t.TempDir())
	t.Setenv("LOCKSIM_CC", "")
	for _, variable := range []string{"", "/opt/server"} {
		t.Setenv("LOCKSIM_TEST", variable)
		var missing *driver.MissingError
		require.ErrorAs(t, Program{Env: "LOCKSIM_TEST"}.CanSimulate(), &missing)
		assert.Equal(t, variable != "", missing.Named)
	}
}
