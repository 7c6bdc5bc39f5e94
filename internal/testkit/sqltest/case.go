// Package sqltest lets the tests of the SQL servers run statements of their own
// on simulated time.
package sqltest

import (
	"context"
	"errors"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/testkit/recipetest"
	"github.com/locksim/locksim/sim"
)

// During runs body as the Setup of a case, which must then have no error.
func During(t *testing.T, server sim.Server, body func(n *sim.Node), opts ...sim.Option) {
	t.Helper()
	require.NoError(t, Try(t, server, body, opts...))
}

// Try runs body as the Setup of a case, and returns the case's error.
func Try(t *testing.T, server sim.Server, body func(n *sim.Node), opts ...sim.Option) error {
	t.Helper()
	recipetest.Need(t, server)
	// An error of Setup's own ends the case before a lock is needed.
	done := errors.New("the test is done")
	_, err := sim.Run(context.Background(), sim.Protocol{
		Name:    t.Name(),
		Servers: []sim.Server{server},
		Setup: func(n *sim.Node) error {
			body(n)
			return done
		},
		Open: func(*sim.Node) (sim.Lock, error) { return nil, done },
	}, sim.Schedule{}, opts...)
	if errors.Is(err, done) {
		return nil
	}
	return err
}
