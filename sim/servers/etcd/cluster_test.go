package etcd

import (
	"os"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine/driver"
)

// A directEnv joins members with no latency, and drops what crosses a cut. It
// is for what a schedule cannot say or a history cannot show.
type directEnv struct {
	driver.Env
	t *testing.T

	mu       sync.Mutex
	cutUntil [clusterSize][clusterSize]time.Time
	failure  error
}

func (e *directEnv) After(d time.Duration, f func() error) {
	time.AfterFunc(d, func() { assert.NoError(e.t, f()) })
}

func (e *directEnv) Fail(err error) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.failure = err
}

func (e *directEnv) Cut(a, b int, d time.Duration) {
	e.mu.Lock()
	defer e.mu.Unlock()
	e.cutUntil[min(a, b)][max(a, b)] = time.Now().Add(d)
}

func (e *directEnv) Connect(from, to int, near driver.End, accept func(driver.End) (driver.End, error)) driver.End {
	cut := func() bool {
		e.mu.Lock()
		defer e.mu.Unlock()
		return time.Now().Before(e.cutUntil[min(from, to)][max(from, to)])
	}
	far, err := accept(lossyEnd{near, cut})
	if err != nil {
		_ = near.Close()
		return near
	}
	return lossyEnd{far, cut}
}

// A lossyEnd closes in place of sending, while its link is cut.
type lossyEnd struct {
	driver.End
	cut func() bool
}

func (l lossyEnd) Send(b []byte) error {
	if l.cut() {
		return l.Close()
	}
	return l.End.Send(b)
}

func prepareCluster(t *testing.T) cluster {
	t.Helper()
	s, err := stock.Prepare(t.Context(), driver.Spec{Cluster: true})
	require.NoError(t, err)
	return s.(cluster)
}

// synctest fails the test if any goroutine is left running.
func TestAClusterThatCannotFormSaysSoAndStops(t *testing.T) {
	c := prepareCluster(t)
	synctest.Test(t, func(t *testing.T) {
		env, began := &directEnv{t: t}, time.Now()
		for i := range clusterSize {
			env.Cut(i, (i+1)%clusterSize, time.Hour)
		}
		err := c.Begin(env)
		assert.Equal(t, stock.startup(), time.Since(began))
		require.NoError(t, c.Finish())
		assert.EqualError(t, err, "its cluster of 3 did not form in time: no member is the leader")
	})
	assert.NoDirExists(t, c.dir.Path())
}

func TestAMemberThatDiesFailsTheCaseAndNotTheProgram(t *testing.T) {
	c := prepareCluster(t)
	// etcd treats a file in the place of its snapshot folder as fatal.
	require.NoError(t, os.MkdirAll(c.dir.Path(memberName(0), "member"), 0o700))
	require.NoError(t, os.WriteFile(c.dir.Path(memberName(0), "member", "snap"), nil, 0o600))
	synctest.Test(t, func(t *testing.T) {
		env := &directEnv{t: t}
		err := c.Begin(env)
		require.NoError(t, c.Finish())
		require.Error(t, err)
		assert.ErrorContains(t, env.failure, "etcd died: failed to create snapshot directory")
	})
}
