package explain

import (
	"maps"
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/internal/schedule"
)

func TestEveryKindOfFaultHasAnEffect(t *testing.T) {
	var kinds []string
	for _, kind := range schedule.Kinds() {
		kinds = append(kinds, string(kind))
	}
	assert.ElementsMatch(t, kinds, slices.Collect(maps.Keys(effects)))
}
