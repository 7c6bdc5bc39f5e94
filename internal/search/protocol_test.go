package search_test

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
)

func TestTheDefaultsOfNoticeAndHandoverFollowLeaseAndProgress(t *testing.T) {
	type promises = map[checker.Property][]schedule.Kind
	client := schedule.ClientKinds()
	for _, c := range []struct {
		own              promises
		notice, handover []schedule.Kind
	}{
		{nil, client, client},
		{promises{checker.Lease: schedule.Kinds(), checker.Progress: {schedule.Pause, schedule.Jump}}, client, []schedule.Kind{schedule.Pause}},
		{promises{checker.Lease: {}, checker.Progress: nil}, []schedule.Kind{}, nil},
		{promises{checker.Progress: nil, checker.Handover: {schedule.Stall}, checker.Notice: nil}, nil, []schedule.Kind{schedule.Stall}},
	} {
		all := search.Promises(c.own, false)
		assert.Equal(t, c.notice, all[checker.Notice], c.own)
		assert.Equal(t, c.handover, all[checker.Handover], c.own)
		assert.Equal(t, []schedule.Kind{schedule.Overrun}, all[checker.Retention])
	}
}
