package redis

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"
)

// Other tenants write fillers, each of fillerSize, until they have turned the memory over many times. So
// as not to write gigabytes, maxmemory is lowered meanwhile to leave only room, which is as if they had written the rest before.
const (
	fillers, fillerSize = 100, 2 << 10
	room                = 16 << 10
)

// fillMemory has a primary evict what its policy lets it, and then removes the fillers.
// They are as new as a key can be, as often used, and longer lived than any lease.
func (n *node) fillMemory(c *control) error {
	memory, err := readInfo(c, "memory")
	if err != nil {
		return err
	}
	used, _ := strconv.Atoi(memory.field("used_memory"))
	uncounted, _ := strconv.Atoi(memory.field("mem_not_counted_for_evict"))
	undo, err := configure(c, [][2]string{{"maxmemory", fmt.Sprint(used - uncounted + room)}})
	if err != nil {
		return err
	}
	key := func(i int) string { return fmt.Sprintf("{%s}cache:%d", shardTags[n.shard], i) }
	removal := []string{"DEL", key(0)}
	write, err := n.fillerCommand(c, key(0))
	for i := 1; i <= fillers && write != nil && isAnswer(err); i++ {
		write[1], removal = key(i), append(removal, key(i))
		_, err = c.do(write...)
	}
	if !isAnswer(err) {
		return err
	}
	if _, err := configure(c, undo); err != nil {
		return err
	}
	if _, err := c.do(removal...); !isAnswer(err) {
		return err
	}
	return nil
}

// isAnswer reports whether a command was answered. A server may refuse a tenant's write, as when it has too few replicas.
func isAnswer(err error) bool { return err == nil || errors.As(err, new(errorReply)) }

// fillerCommand returns the command that writes a filler, whose second word is the key. It writes one itself, under the given key.
func (n *node) fillerCommand(c *control, key string) ([]string, error) {
	life := fmt.Sprint((24 * time.Hour).Milliseconds())
	write := []string{"SET", key, strings.Repeat("x", fillerSize), "PX", life}
	_, err := c.do(write...)
	policy, _ := n.group.settings.value("maxmemory-policy")
	if err != nil || !strings.HasSuffix(policy, "-lfu") {
		return write, err
	}
	dump, err := c.do("DUMP", key)
	if err != nil {
		return nil, err
	}
	return []string{"RESTORE", key, life, dump[0], "FREQ", "255"}, nil
}
