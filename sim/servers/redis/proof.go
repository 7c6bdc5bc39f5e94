package redis

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
)

// proveClock checks that the server tells the simulated time, and that a key
// lives by it to the millisecond. A static or wrapped binary may ignore the shim.
func (p *instance) proveClock() error {
	var got []string
	for _, step := range []struct {
		at      time.Duration
		command string
	}{
		{0, "TIME"},
		{0, "SET proof 1 PX 3600000"},
		{time.Hour - time.Millisecond, "EXISTS proof"},
		{time.Hour + time.Millisecond, "EXISTS proof"},
	} {
		p.clock.Set(driver.Epoch.Add(step.at), step.at)
		reply, err := p.do(strings.Fields(step.command)...)
		if err != nil {
			return err
		}
		got = append(got, reply...)
	}
	want := []string{fmt.Sprint(driver.Epoch.Unix()), "0", "OK", "1", "0"}
	if !slices.Equal(got, want) {
		return p.notOnTheClock(got, want)
	}
	return nil
}

// notOnTheClock is the error for a release that has answered got.
func (r release) notOnTheClock(got, want any) error {
	withAdvice := r.program()
	withAdvice.Install = "name in " + withAdvice.Env + " a build that is dynamically linked and tells the time through libc, or run on the wall clock (--clock wall)"
	return withAdvice.Refuse(fmt.Sprintf("%s (%s) does not follow the simulated clock (it answered %v, not %v)", r.path, r, got, want))
}
