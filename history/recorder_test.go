package history_test

import (
	"bytes"
	"errors"
	"strconv"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
)

func TestARecordedMutexKeepsEveryProperty(t *testing.T) {
	var (
		r       history.Recorder
		mu      sync.Mutex
		counter int64
		workers sync.WaitGroup
	)
	for w := range 8 {
		workers.Go(func() {
			for n := range 50 {
				call := func(k history.Kind, value int64) *history.Pending {
					return r.Call(history.Op{Client: strconv.Itoa(w), Grant: strconv.Itoa(w*100 + n), Kind: k, Value: value})
				}
				acquire := call(history.Acquire, 0)
				mu.Lock()
				acquire.Token = counter + 1
				acquire.Return(history.OK)
				read := call(history.Read, 0)
				read.Value = counter
				read.Return(history.OK)
				write := call(history.Write, counter+1)
				counter++
				write.Return(history.OK)
				release := call(history.Release, 0)
				mu.Unlock()
				release.Return(history.OK)
			}
		})
	}
	require.NoError(t, r.History().Validate(), "a history taken part-way")
	workers.Wait()
	result, err := checker.Check(t.Context(), r.History(), checker.Options{})
	require.NoError(t, err)
	assert.Equal(t, 400, result.Grants)
	for _, p := range []checker.Property{checker.Exclusion, checker.Lease, checker.Token, checker.Data} {
		assert.Equal(t, checker.OK, result.Verdicts[p], p)
	}
}

func TestRecordersJoinOnTheirOrigins(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var a, b history.Recorder
		start := time.Now()
		acquire := a.Call(history.Op{Client: "A", Kind: history.Acquire, Grant: "1"})
		acquire.Until = start.Add(time.Minute)
		acquire.Return(history.OK)
		a.Mark(history.Op{Client: "A", Kind: history.Stop, Grant: "1"})
		time.Sleep(time.Second)
		failed := b.Call(history.Op{Client: "B", Kind: history.Acquire, Grant: "2"})
		failed.Err = errors.New("busy")
		failed.Return(history.No)
		b.Call(history.Op{Client: "B", Kind: history.Acquire, Grant: "3"})

		var file bytes.Buffer
		require.NoError(t, history.Encode(&file, b.History()))
		require.NoError(t, history.Encode(&file, a.History()))
		const s = time.Second
		assert.Equal(t, history.History{Origin: start.UTC(), Ops: []history.Op{
			{Client: "B", Kind: history.Acquire, Grant: "2", Call: s + 1, Return: s + 2, Outcome: history.No, Error: "busy"},
			{Client: "B", Kind: history.Acquire, Grant: "3", Call: s + 3, Return: history.Never, Outcome: history.Unknown},
			{Client: "A", Kind: history.Acquire, Grant: "1", Call: 1, Return: 2, Outcome: history.OK, Until: time.Minute},
			{Client: "A", Kind: history.Stop, Grant: "1", Call: 3, Return: 3, Outcome: history.OK},
		}}, decode(t, file.String()))
	})
}
