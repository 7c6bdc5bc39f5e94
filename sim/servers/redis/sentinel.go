package redis

import (
	"errors"
	"fmt"
	"strings"

	"github.com/locksim/locksim/internal/engine/driver"
)

// sentinel is Redis Sentinel's shape: a primary, two replicas and three sentinels.
type sentinel struct{}

func (sentinel) members() (names []string, shards []int) {
	return []string{"node-1", "node-2", "node-3", "sentinel-1", "sentinel-2", "sentinel-3"}, []int{0, 0, 0, -1, -1, -1}
}

func (s sentinel) layout() driver.Layout {
	names, _ := s.members()
	return driver.Layout{Members: names, Roles: []string{thePrimary, theReplicas, theSentinels}, Seeds: []int{3, 4, 5}}
}

// files gives a sentinel the file that it would have written after some time at work, which names all the others.
func (sentinel) files(n *node) map[string]string {
	if !n.isSentinel() {
		return map[string]string{configName: n.followPrimary()}
	}
	g := n.group
	master, quorum, own := g.settings.masterName(), "2", settings{}
	for _, words := range g.settings.ofSentinels() {
		if words[1] == "monitor" {
			quorum = words[len(words)-1]
		} else {
			own = append(own, words)
		}
	}
	config := fmt.Sprintf("sentinel myid %s\nsentinel announce-ip %s\n", n.id(), n.ip())
	config += fmt.Sprintf("sentinel monitor %s %s %d %s\n%s", master, g.primaries[0].ip(), port, quorum, own)
	for _, other := range g.nodes {
		switch {
		case other == n || other.primary:
		case other.isSentinel():
			config += fmt.Sprintf("sentinel known-sentinel %s %s %d %s\n", master, other.ip(), port, other.id())
		default:
			config += fmt.Sprintf("sentinel known-replica %s %s %d\n", master, other.ip(), port)
		}
	}
	return map[string]string{configName: config}
}

func (sentinel) doubt(n *node, c *control) (string, error) {
	if !n.isSentinel() {
		return "", nil
	}
	status, err := readInfo(c, "sentinel")
	primary := n.group.primaries[0]
	switch {
	case status.field("sentinel_tilt") != "0":
		return "it is in TILT mode", err
	case !strings.Contains(status.field("master0"), fmt.Sprintf("status=ok,address=%s:%d,", primary.ip(), port)):
		return fmt.Sprintf("it does not take %s for a healthy primary", primary.name), err
	}
	_, err = c.do("SENTINEL", "CKQUORUM", n.group.settings.masterName())
	if refusal, ok := errors.AsType[errorReply](err); ok {
		return string(refusal), nil
	}
	return "", err
}
