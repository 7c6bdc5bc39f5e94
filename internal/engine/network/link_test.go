package network

import (
	"net"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/engine/loop"
)

// Two clients of one node that lost their connections together back off alike,
// and dial again at one instant in whichever order their goroutines run.
func TestDialsOfOneInstantArriveInOrderOfCaller(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		l := loop.New(synctest.Wait, new(atomic.Int64))
		link := New(l, 1, func(err error) { t.Error(err) }).Link(&Host{ID: 1}, &Host{ID: 2})
		var arrived []int32
		for _, callers := range [][]int32{{3, 1, 2}, {0}} {
			for _, caller := range callers {
				_, err := link.Dial(t.Context(), caller, &net.TCPAddr{}, func(driver.End) (driver.End, error) {
					arrived = append(arrived, caller)
					return nil, driver.ErrRefused
				})
				require.NoError(t, err)
			}
			time.Sleep(time.Nanosecond)
		}
		l.Run(func() bool { return len(arrived) == 4 })
		assert.Equal(t, []int32{1, 2, 3, 0}, arrived)
	})
}
