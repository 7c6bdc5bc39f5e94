package redis

import (
	"errors"
	"slices"
	"time"
)

// A selection is some of a group's nodes, as the target of a fault. It implements driver.Selection.
type selection struct {
	group *group
	nodes []*node
}

func (s selection) Members() (members []int) {
	for _, n := range s.nodes {
		members = append(members, n.index)
	}
	return members
}

func (s selection) Jump(by time.Duration) error {
	for _, n := range s.nodes {
		n.offset += by
		if n.up() {
			n.stepper.Run()
		}
	}
	return nil
}

func (s selection) Stall(d time.Duration) error {
	for _, n := range s.nodes {
		n.wakes = s.group.env.Elapsed() + d
	}
	err := s.group.sleep(d)
	for _, n := range s.nodes {
		n.stepper.Run()
	}
	return err
}

func (s selection) Kill(forget bool) (err error) {
	for _, n := range s.nodes {
		n.kill()
		n.keys = nil
		if !n.isSentinel() {
			err = errors.Join(err, n.loseData(forget))
		}
	}
	return err
}

func (s selection) Start() error {
	if err := s.group.sleep(0); err != nil {
		return err
	}
	return s.group.start(s.nodes)
}

// Failover keeps the nodes from the others for d. A primary then stays away until another has been promoted, or the group's
// limit has passed: the group itself must notice, and that takes as long as its settings say.
func (s selection) Failover(isolate bool, d time.Duration) error {
	g := s.group
	deposed := func() bool {
		return !slices.ContainsFunc(s.nodes, func(n *node) bool { return slices.Contains(g.primaries, n) })
	}
	if !isolate {
		if err := s.Kill(false); err != nil {
			return err
		}
	}
	for wait, waited := d, time.Duration(0); ; wait, waited = pollInterval, waited+pollInterval {
		if isolate {
			s.cut(wait + time.Millisecond)
		}
		if err := g.sleep(wait); err != nil {
			return err
		}
		if deposed() || waited >= healingLimit/2 {
			return g.start(s.nodes)
		}
	}
}

// cut holds what passes between the nodes and the rest of their group.
func (s selection) cut(d time.Duration) {
	for _, n := range s.nodes {
		for _, other := range s.group.nodes {
			if !slices.Contains(s.nodes, other) {
				s.group.env.Cut(n.index, other.index, d)
			}
		}
	}
}

func (s selection) Evict() error {
	for _, n := range s.nodes {
		if n.up() && n.primary {
			n.command(n.fillMemory)
		}
	}
	return nil
}
