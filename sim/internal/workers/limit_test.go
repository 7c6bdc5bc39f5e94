//go:build unix

package workers

import (
	"flag"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheDefaultIsGoTestsParallelAndAProfileKeepsASearchInOneProcess(t *testing.T) {
	if measured() {
		assert.Nil(t, seats(4))
		return
	}
	assert.Equal(t, 3, cap(seats(4)))
	assert.Equal(t, flag.Lookup("test.parallel").Value.(flag.Getter).Get(), 1+cap(seats(0)))

	require.NoError(t, flag.Set("test.cpuprofile", "cpu.out"))
	defer func() { require.NoError(t, flag.Set("test.cpuprofile", "")) }()
	assert.Nil(t, seats(4))
}

type usersTests struct{}

func (usersTests) TestMain(run func()) { run() }

func TestAPackageWithATestMainHasWorkersOnlyIfItAsks(t *testing.T) {
	usersTests{}.TestMain(func() {
		assert.Nil(t, seats(0))
		assert.Equal(t, !measured(), seats(2) != nil)
	})
}
