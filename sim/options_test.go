package sim_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/sim"
)

func TestWorkloadReachesTheSchedulesAndAnUnknownOneIsRefused(t *testing.T) {
	assert.Equal(t, "inventory", sim.Schedules(leaseProtocol(), sim.Workload("inventory")).Example(1).Workload)
	assert.Panics(t, func() { sim.Schedules(leaseProtocol(), sim.Workload("inventry")) })
}
