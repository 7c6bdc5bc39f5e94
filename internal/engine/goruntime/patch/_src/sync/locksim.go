package sync

import (
	"runtime"
	"unsafe"
)

func simInCase() bool { return runtime.SimInCase() }

func simPausePoint() { runtime.SimPausePoint() }

func simShield(by int32) { runtime.SimShield(by) }

func (m *Mutex) simClaim(wait bool) bool {
	return runtime.SimLock(unsafe.Pointer(m), true, wait, func(p unsafe.Pointer) { (*Mutex)(p).Unlock() })
}

func (rw *RWMutex) simClaim(wait bool) bool {
	return runtime.SimLock(unsafe.Pointer(rw), true, wait, func(p unsafe.Pointer) { (*RWMutex)(p).Unlock() })
}

func (rw *RWMutex) simClaimShared(wait bool) bool {
	return runtime.SimLock(unsafe.Pointer(rw), false, wait, func(p unsafe.Pointer) {
		held := (*RWMutex)(p)
		if held.readerCount.Load() != 0 { // or it was unlocked from outside the case
			held.RUnlock()
		}
	})
}

func (m *Mutex) simDrop() { runtime.SimUnlock(unsafe.Pointer(m)) }

// simDropUnless drops the claim of a try that lost to a goroutine outside the case.
func (m *Mutex) simDropUnless(locked *bool) {
	if !*locked {
		m.simDrop()
	}
}

// simNew is Get in a case, where a pool keeps nothing. Libraries pool timers and
// channels, which must not pass into a bubble or out of one.
func (p *Pool) simNew() any {
	if p.New == nil {
		return nil
	}
	return p.New()
}
