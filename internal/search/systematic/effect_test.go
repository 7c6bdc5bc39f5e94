package systematic

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/internal/schedule"
)

func TestAFaultThatHoldsMessagesUpEndsOnBothSidesOfATimeoutAndOfAnExpiry(t *testing.T) {
	type form struct {
		kind schedule.Kind
		mode schedule.Mode
	}
	forms := []form{{schedule.Delay, schedule.Request}, {schedule.Delay, schedule.Reply}, {schedule.Partition, schedule.Both}, {schedule.Stall, ""}}
	for _, f := range forms {
		r := rules[slices.IndexFunc(rules, func(r rule) bool { return f == form{r.kind, r.mode} })]
		assert.Subset(t, r.moments, []Moment{ShortOfTimeout, PastTimeout, ShortOfExpiry, PastExpiry}, f)
	}
}
