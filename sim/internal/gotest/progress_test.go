package gotest

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/internal/search/systematic"
)

func TestProgressIsABarAndAnEstimateForTheDepthInHand(t *testing.T) {
	state := &search.State{Elapsed: 20 * time.Second}
	state.Tally.Cases, state.Tally.Coverage.Levels = 1000, make([]systematic.Level, 3)
	assert.Equal(t, "depth 2 [=====               ] 1000/4000 cases, about 1m0s left", progressLine(state, 4000))
	assert.Equal(t, "depth 2 [====================] 1000/1000 cases, about 0s left", progressLine(state, 900))
}
