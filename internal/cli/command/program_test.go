package command

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheProgramIsNamedSoThatAnyFolderFindsIt(t *testing.T) {
	root, err := filepath.Abs("../../..")
	require.NoError(t, err)
	t.Chdir(root)
	started := os.Args[0]
	defer func() { os.Args[0] = started }()
	for name, want := range map[string][]string{
		"simrun":                    {"simrun"},
		"./bin/simrun":              {filepath.Join(root, "bin", "simrun")},
		"/tmp/go-build1/exe/simrun": {"go", "run", "-C", root, "./cmd/simrun"},
	} {
		os.Args[0] = name
		assert.Equal(t, want, program(false).Anywhere, name)
	}
}
