package patch

import (
	"bytes"
	"go/format"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestNoEditMovesALine(t *testing.T) {
	out, err := exec.CommandContext(t.Context(), "go", "env", "GOROOT").Output()
	require.NoError(t, err)
	goroot := strings.TrimSpace(string(out))
	files, err := Apply(goroot)
	require.NoError(t, err)
	for name := range addedFiles() {
		delete(files, name)
	}
	require.NotEmpty(t, files)
	for name, edited := range files {
		original, err := os.ReadFile(filepath.Join(goroot, "src", name))
		require.NoError(t, err)
		assert.Equal(t, bytes.Count(original, []byte("\n")), bytes.Count(edited, []byte("\n")), name)
	}
}

func TestAnAnchorThatIsMissingOrAmbiguousIsNamed(t *testing.T) {
	source := fstest.MapFS{"a.go": {Data: []byte("func f() { g(); g() }\n")}, "a_test.go": {Data: []byte("h()")}}
	files := map[string][]byte{}
	require.EqualError(t, after("a.go", "g()", "; h()").apply(source, files), `a.go has "g()" 2 times`)
	require.EqualError(t, every("*.go", "h()", "").apply(source, map[string][]byte{}), `*.go has "h()" 0 times`)
	clear(files)
	require.NoError(t, entry("a.go", "f", "e()").apply(source, files))
	require.NoError(t, every("*.go", "g()", "h()").apply(source, files))
	assert.Equal(t, "func f() { e(); h(); h() }\n", string(files["a.go"]))
}

// Go's tools pass over _src, so this is its formatter.
func TestTheAddedFilesAreFormatted(t *testing.T) {
	require.NotEmpty(t, addedFiles())
	for name, text := range addedFiles() {
		formatted, err := format.Source(text)
		require.NoError(t, err, name)
		assert.Equal(t, string(formatted), string(text), name)
	}
}
