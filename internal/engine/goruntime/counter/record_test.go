package counter

import (
	"testing"

	"github.com/stretchr/testify/assert"
)

func TestWhatOneRecorderTakesAnotherCanAdd(t *testing.T) {
	worker, parent := Recorder{ran: []bool{false, true, false, false}}, Recorder{ran: []bool{true, false, false, false}}
	parent.Add(worker.Take())
	assert.Empty(t, worker.Take())
	worker.ran[3] = true
	taken := worker.Take()
	assert.Equal(t, []int{3}, taken)
	parent.Add(taken)
	assert.Equal(t, []bool{true, true, false, true}, parent.ran)
}
