package redis

import "bytes"

// hints say what a request may do. They come from its words alone, so a key of
// the same name sets one too, which costs a little time and changes nothing.
type hints uint8

const (
	alters   hints = 1 << iota // change what FLUSHALL does not put back
	counts                     // see a key that has expired and not been removed
	notifies                   // turn keyspace notifications on
	waits                      // block, or ask to be told when a key changes
)

var hintWords = map[string]hints{
	"acl": alters, "config": alters, "debug": alters, "function": alters, "module": alters,
	"failover": alters, "pause": alters, "replicaof": alters, "slaveof": alters,
	"bgsave": alters, "bgrewriteaof": alters,
	"dbsize": counts, "info": counts, "tracking": counts | waits, "watch": counts,
	"blpop": waits, "brpop": waits, "brpoplpush": waits, "blmove": waits, "blmpop": waits,
	"bzpopmin": waits, "bzpopmax": waits, "bzmpop": waits,
	"xread": waits, "xreadgroup": waits, "wait": waits, "waitaof": waits,
	"notify-keyspace-events": counts | notifies,
}

func hintsIn(request []byte) (found hints) {
	var lower [len("notify-keyspace-events")]byte
	for word := range bytes.FieldsSeq(request) {
		if len(word) > len(lower) || word[0] < 'A' { // as every header is
			continue
		}
		for i, c := range word {
			lower[i] = c | 0x20
		}
		found |= hintWords[string(lower[:len(word)])]
	}
	return found
}
