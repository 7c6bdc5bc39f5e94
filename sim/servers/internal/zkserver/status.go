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
	members  int           // how many were asked
	answers  int           // how many gave a complete dump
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
	s := status{members: len(dumps), listings: map[int64]int{}}
	for i, dump := range dumps {
		tracker, _, complete := strings.Cut(dump, "ephemeral nodes dump:")
		if !complete {
			continue
		}
		s.answers++
		if strings.Contains(tracker, "Session Sets") {
			s.leaders = append(s.leaders, i)
		}
		listed := map[int64]bool{} // a session that is being touched can appear twice
		for _, match := range sessionID.FindAllStringSubmatch(tracker, -1) {
			id, _ := strconv.ParseUint(match[1], 16, 64)
			listed[int64(id)] = true
		}
		for id := range listed {
			s.listings[id]++
		}
	}
	return s
}

// healthy reports whether every member serves under one leader.
func (s status) healthy() bool { return s.answers == s.members && len(s.leaders) == 1 }

// hasQuorum reports whether alive and dead can be believed. Followers lag, and a
// leader that is cut off drops sessions that its successor will keep, so it
// takes a majority, with a leader in it, that agrees.
func (s status) hasQuorum() bool { return s.answers > s.members/2 && len(s.leaders) > 0 }

func (s status) alive(session int64) bool { return s.hasQuorum() && s.listings[session] == s.answers }
func (s status) dead(session int64) bool  { return s.hasQuorum() && s.listings[session] == 0 }
