package barrier

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheOldestConnectionsTimerWinsATie(t *testing.T) {
	s, _ := newStepper(t)
	// A slot that has been freed goes to a later connection.
	older, newer := s.addConn(1, 101, idle), s.addConn(0, 100, idle)
	newer.slot.alarm.Store(int64(s.clock.Monotonic() + time.Second))
	older.slot.wallTimeout.Store(s.Wall().Add(time.Second).UnixNano())

	next, found := s.nextTimer()
	require.True(t, found)
	assert.Same(t, older.slot, next.slot)
	assert.Equal(t, time.Second, s.until(next))
}

func TestABackgroundTimerCountsOnlyWhileAStatementWaits(t *testing.T) {
	s, _ := newStepper(t)
	c := s.addConn(0, 100, idle)
	s.table.used.Store(1)
	s.table.background[0].wallTimeout.Store(s.Wall().Add(time.Second).UnixNano())
	_, found := s.UntilTimer()
	assert.False(t, found)

	c.slot.state.Store(blocked)
	left, found := s.UntilTimer()
	assert.True(t, found)
	assert.Equal(t, time.Second, left)
}
