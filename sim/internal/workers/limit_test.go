//go:build unix

package workers

import (
	"flag"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestAProfileKeepsASearchInOneProcess(t *testing.T) {
	if measured() {
		assert.Zero(t, limit(4))
		return
	}
	assert.Equal(t, 4, limit(4))

	require.NoError(t, flag.Set("test.cpuprofile", "cpu.out"))
	defer func() { require.NoError(t, flag.Set("test.cpuprofile", "")) }()
	assert.Zero(t, limit(4))
}
