package search

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/schedule"
)

func TestAPitfallOfTheDeploymentIsKeptBeforeAnother(t *testing.T) {
	pitfall := func(topology string, kinds ...schedule.Kind) *Finding {
		f := &Finding{Faults: kinds}
		f.Property, f.Seed.Schedule.Topology = checker.Lease, topology
		return f
	}
	for topology, want := range map[string]bool{"sentinel": true, "": false} {
		set := findingSet{}
		set.add(pitfall(topology, schedule.Jump))
		assert.Equal(t, want, set.add(pitfall(topology, schedule.Failover, schedule.Pause)), topology)
		assert.False(t, set.add(pitfall(topology, schedule.Jump)), topology)
	}
}
