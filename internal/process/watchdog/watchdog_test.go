package watchdog

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
)

func TestASuspensionCountsAsOneTick(t *testing.T) {
	d := After(3 * Tick)
	var passed []bool
	for range 3 {
		d.lastCheck -= time.Hour
		passed = append(passed, d.Passed())
	}
	assert.Equal(t, []bool{false, false, true}, passed)
}
