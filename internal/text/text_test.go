package text

import (
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestUsersTextStaysText(t *testing.T) {
	assert.Equal(t, "a\ufffd[2J\ufffdb\t\n", Safe("a\x1b[2J\u202eb\t\n"))
	assert.Equal(t, "né\ufffd…", Clip("né\x07e", 3))
	assert.Equal(t, "née", Clip("née", 3))
	assert.Equal(t, `\<b> \*a\* \| \[x](y)`, Markdown("<b> *a* | [x](y)"))
}

func TestWrapCountsColumnsAndKeepsWordsWhole(t *testing.T) {
	for word, perLine := range map[string]int{"abcd": 19, "éééé": 19, "锁锁": 19, "etcd-cas-fenced": 5} {
		lines := strings.Split(Wrap(strings.Repeat(word+" ", 40), "  "), "\n")
		assert.Equal(t, "  "+strings.Repeat(word+" ", perLine-1)+word, lines[0])
	}
}

func TestFindIgnoresCaseAndNamesTheNearest(t *testing.T) {
	known := []string{"before-write", "release"}
	found, err := Find("anchor", " Before_Write", known)
	require.NoError(t, err)
	assert.Equal(t, "before-write", found)

	_, err = Find("anchor", "relase", known)
	assert.EqualError(t, err, `unknown anchor "relase": did you mean "release"? The choices are before-write, release`)
}
