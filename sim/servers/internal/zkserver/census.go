package zkserver

import (
	"regexp"
	"strconv"
	"strings"
	"sync"
)

var sessionID = regexp.MustCompile(`0x([0-9a-f]{1,16})\b`)

// A status is what the members that are serving say, at about one moment.
type status struct {
	members  int
	answers  int
	leaders  []int         // indexes of the members that time sessions, as a single server does too
	listings map[int64]int // how many members list each session
}

func pollStatus(members []*member) status {
	dumps := make([]string, len(members))
	var wg sync.WaitGroup
	for i, m := range members {
		wg.Go(func() { dumps[i] = m.dump() })
	}
	wg.Wait()
	return parseStatus(dumps)
}

func parseStatus(dumps []string) status {
	c := status{members: len(dumps), listings: map[int64]int{}}
	for i, dump := range dumps {
		tracker, _, complete := strings.Cut(dump, "ephemeral nodes dump:")
		if !complete {
			continue
		}
		c.answers++
		if strings.Contains(tracker, "Session Sets") {
			c.leaders = append(c.leaders, i)
		}
		listed := map[int64]bool{} // a session that is being touched can appear twice
		for _, match := range sessionID.FindAllStringSubmatch(tracker, -1) {
			id, _ := strconv.ParseUint(match[1], 16, 64)
			listed[int64(id)] = true
		}
		for id := range listed {
			c.listings[id]++
		}
	}
	return c
}

// healthy reports whether every member serves under one leader.
func (c status) healthy() bool { return c.answers == c.members && len(c.leaders) == 1 }

// hasQuorum reports whether alive and dead can be believed. Followers lag, and a
// leader that is cut off drops sessions that its successor will keep, so it
// takes a majority, with a leader in it, that agrees.
func (c status) hasQuorum() bool { return c.answers > c.members/2 && len(c.leaders) > 0 }

func (c status) alive(session int64) bool { return c.hasQuorum() && c.listings[session] == c.answers }
func (c status) dead(session int64) bool  { return c.hasQuorum() && c.listings[session] == 0 }
