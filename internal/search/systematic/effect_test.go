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

func TestAShortSearchSpendsItsRejectOnARequestThatIsNoHeartbeat(t *testing.T) {
	request, heartbeat := &Point{Kind: Command}, &Point{Kind: Command, Routine: true}
	assert.Less(t, pointRank(request, schedule.Reject), pointRank(heartbeat, schedule.Reject))
	assert.Equal(t, pointRank(request, schedule.Delay), pointRank(heartbeat, schedule.Delay))
}
