package barrier

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/internal/engine/driver"
)

func TestTheClockStepsBackOnlyWhileTheBackgroundSleeps(t *testing.T) {
	s, dir := newStepper(t)
	s.SetClock(driver.Epoch.Add(time.Minute), 0)
	s.attachShell(t, `echo $$; `+workThenWait, dir.Path("done"))
	s.SetClock(driver.Epoch, 0)
	assert.FileExists(t, dir.Path("done"))
}
