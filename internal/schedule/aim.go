package schedule

import (
	"slices"
	"time"
)

// aimed sometimes adds faults for windows so narrow that independent draws take
// hundreds of cases to hit them.
func (d draw) aimed(kinds []Kind, s Schedule) []Fault {
	return slices.Concat(d.betweenRequests(kinds, s), d.bareMajority(kinds, s), d.staleRequest(kinds, s))
}

// someone returns a fault of the kind that strikes some client in some round.
func (d draw) someone(kind Kind, s Schedule) Fault {
	client := below(d.t, s.Clients)
	f := Fault{Kind: kind, Client: Label(client), Round: 1 + below(d.t, s.Rounds)}
	if s.Names != nil {
		f.Client = s.Names[client]
	}
	return f
}

// betweenRequests stops a node, for longer than its lease, after the first request
// of a call and before the second. That exposes whatever should be one atomic
// step and is two.
func (d draw) betweenRequests(kinds []Kind, s Schedule) []Fault {
	stops := Among([]Kind{Pause, Crash}, kinds)
	if len(stops) == 0 || oneIn(d.t, 2) {
		return nil
	}
	f := d.someone(pick(d.t, stops...), s)
	f.At, f.Message = pick(d.t, AtAcquire, AtAcquire, AtRelease), 2
	if f.Kind == Pause {
		f.For = s.TTL * pick[time.Duration](d.t, 12, 15) / 10
	} else {
		f.Mode = pick(d.t, shapes[Crash].modes...)
	}
	return []Fault{f}
}

// bareMajority has a client take the lock while it is cut off from a minority of
// the servers, and then has one of the others lose what it knew. A quorum is safe
// only while the server that two majorities share remembers.
func (d draw) bareMajority(kinds []Kind, s Schedule) []Fault {
	losses := Among([]Kind{Restart, Jump}, kinds)
	if d.Servers < 3 || len(losses) == 0 || !slices.Contains(d.Kinds, Partition) || oneIn(d.t, 3) {
		return nil
	}
	cut := d.someone(Partition, s)
	loss := Fault{Kind: pick(d.t, losses...), Client: cut.Client, Round: cut.Round, At: AtGrant}
	loss.Servers = []int{pick(d.t, d.Targets[loss.Kind]...)}
	if loss.Kind == Restart {
		loss.Mode, loss.For = Forget, (s.Work / 10).Round(time.Millisecond)
	} else {
		loss.By = s.TTL * 3 / 2
	}
	cut.At, cut.Mode, cut.For = AtAcquire, pick(d.t, Refuse, Both), s.TTL*3/2
	for i := range (d.Servers - 1) / 2 {
		cut.Servers = append(cut.Servers, (loss.Servers[0]+1+i)%d.Servers)
	}
	slices.Sort(cut.Servers)
	return []Fault{cut, loss}
}

// staleRequest holds up a request until its sender has given up on it and won
// the lock. No length would do: how long a client waits for an answer, and when
// its turn comes, are its own affair.
func (d draw) staleRequest(kinds []Kind, s Schedule) []Fault {
	if !slices.Contains(kinds, Delay) || oneIn(d.t, 3) {
		return nil
	}
	f := d.someone(Delay, s)
	f.Mode, f.For, f.Round = Stale, s.TTL*5/2, (f.Round+1)/2
	if f.At = pick(d.t, AtAcquire, AtWaiting, AtWaiting, AtRelease, AtRenew); f.At == AtAcquire || f.At == AtWaiting {
		f.Message = pick(d.t, 1, 2, 2, 3, 4)
	}
	return []Fault{f}
}
