package html

import (
	"runtime"
	"testing"
	"unsafe"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/testkit/oracle"
)

func TestPorcupinesViewMakesNoCopyOfALongHistory(t *testing.T) {
	h := oracle.Spoil(oracle.Service{Ops: 100_000, Clients: 5}.History())
	result, err := checker.Check(t.Context(), h, checker.Options{})
	require.NoError(t, err)
	require.NotEmpty(t, result.Findings)

	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	view := newPorcupineView(&search.Finding{Finding: result.Findings[0], History: h})
	runtime.ReadMemStats(&after)

	require.NotEmpty(t, view.Page)
	assert.Less(t, after.TotalAlloc-before.TotalAlloc, uint64(len(h.Ops))*uint64(unsafe.Sizeof(h.Ops[0]))/4)
}
