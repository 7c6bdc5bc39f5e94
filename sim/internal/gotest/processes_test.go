//go:build unix

package gotest_test

import (
	"regexp"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestASearchIsTheSameInAnyNumberOfProcesses(t *testing.T) {
	varies := regexp.MustCompile(`\(\d+\.\d+s\)|/\S*TestASearchIsTheSame\S*|locksim: .*cases, about .*\n`)
	search := func(processes string) string {
		out, passed := goTest(t, t.TempDir(), []string{"LOCK=sqlite-client-clock", "RAPID_CHECKS=300"}, "-test.parallel="+processes)
		require.False(t, passed, out)
		require.Contains(t, out, "300 cases on sqlite")
		return varies.ReplaceAllString(out, "")
	}
	assert.Equal(t, search("1"), search("3"))
}
