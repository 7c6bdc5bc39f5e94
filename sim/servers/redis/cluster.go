package redis

import (
	"fmt"
	"strings"

	"github.com/locksim/locksim/internal/engine/driver"
)

// cluster is Redis Cluster's shape: three primaries that share the slots evenly, and a replica of each.
type cluster struct{}

const (
	slots, shards = 16384, 3
	busPort       = port + 10000
)

// shardTags has a hash tag that falls in each shard.
var shardTags = [shards]string{"b", "c", "a"}

// firstSlot is that of a shard.
func firstSlot(shard int) int { return shard * slots / shards }

// shardOf returns the shard of a key with no hash tag. Its slot is its CRC-16/XMODEM.
func shardOf(key string) (shard int) {
	const polynomial = 0x1021
	var sum uint16
	for _, b := range []byte(key) {
		sum ^= uint16(b) << 8
		for range 8 {
			sum = sum<<1 ^ sum>>15*polynomial
		}
	}
	for firstSlot(shard+1) <= int(sum)%slots {
		shard++
	}
	return shard
}

func (cluster) members() (names []string, shards []int) {
	return []string{"node-1", "node-2", "node-3", "node-4", "node-5", "node-6"}, []int{0, 1, 2, 0, 1, 2}
}

func (c cluster) layout() driver.Layout {
	names, _ := c.members()
	return driver.Layout{Members: names, Roles: []string{thePrimary, theReplicas}, Seeds: []int{0, 1, 2, 3, 4, 5}}
}

// files gives a node the nodes.conf of a cluster that has been created and then stopped.
func (cluster) files(n *node) map[string]string {
	var table strings.Builder
	for _, other := range n.group.nodes {
		flags, follows, serves := "slave", n.group.primaries[other.shard].id(), ""
		if other.primary {
			flags, follows, serves = "master", "-", fmt.Sprintf(" %d-%d", firstSlot(other.shard), firstSlot(other.shard+1)-1)
		}
		if other == n {
			flags = "myself," + flags
		}
		fmt.Fprintf(&table, "%s %s:%d@%d %s %s 0 0 %d connected%s\n", other.id(), other.ip(), port, busPort, flags, follows, other.shard+1, serves)
	}
	fmt.Fprintf(&table, "vars currentEpoch %d lastVoteEpoch 0\n", shards)
	return map[string]string{"nodes.conf": table.String(), configName: fmt.Sprintf("cluster-enabled yes\ncluster-announce-ip %s\n", n.ip())}
}

func (cluster) doubt(_ *node, c *control) (string, error) {
	reply, err := c.do("CLUSTER", "INFO")
	if err != nil {
		return "", err
	}
	if info("\n"+reply[0]).field("cluster_state") != "ok" {
		return "it says that the cluster is down", nil
	}
	reply, err = c.do("CLUSTER", "NODES")
	if err == nil && strings.Contains(reply[0], "fail") {
		return "it takes another node to have failed", nil
	}
	return "", err
}
