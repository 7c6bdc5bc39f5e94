package redis

import (
	"slices"
	"strconv"
	"strings"

	"github.com/locksim/locksim/internal/trace"
)

// This file has what the decoder knows of Redis's commands. One that is not
// listed is taken to change the key that is its first argument.

// byName turns lists of names into a table.
func byName[T comparable](lists map[T]string) map[string]T {
	table := map[string]T{}
	for property, names := range lists {
		for name := range strings.FieldsSeq(names) {
			table[name] = property
		}
	}
	return table
}

var commandKinds = byName(map[trace.Kind]string{
	trace.Heartbeat: "PING",
	trace.Handshake: "HELLO AUTH SELECT CLIENT SCRIPT FUNCTION COMMAND CLUSTER SENTINEL READONLY READWRITE RESET QUIT",
	trace.Commit:    "EXEC DISCARD",
	trace.Query: `GET MGET GETRANGE GETBIT BITCOUNT STRLEN EXISTS TYPE TTL PTTL EXPIRETIME PEXPIRETIME TOUCH DUMP OBJECT MEMORY
		KEYS SCAN RANDOMKEY DBSIZE TIME INFO ROLE ECHO CONFIG ACL MONITOR WAIT WAITAOF MULTI WATCH UNWATCH
		HGET HMGET HGETALL HEXISTS HKEYS HVALS HLEN HSTRLEN HSCAN HTTL HPTTL LINDEX LLEN LPOS LRANGE
		SCARD SISMEMBER SMISMEMBER SMEMBERS SRANDMEMBER SSCAN SDIFF SINTER SUNION XLEN XRANGE XREVRANGE XREAD XPENDING XINFO
		ZCARD ZCOUNT ZRANK ZREVRANK ZSCORE ZMSCORE ZSCAN ZRANGE ZREVRANGE ZRANGEBYSCORE ZREVRANGEBYSCORE ZRANGEBYLEX
		EVAL_RO EVALSHA_RO FCALL_RO PUBLISH SPUBLISH PUBSUB
		SUBSCRIBE PSUBSCRIBE SSUBSCRIBE UNSUBSCRIBE PUNSUBSCRIBE SUNSUBSCRIBE`,
})

// commandVerbs has the commands that are another's form.
var commandVerbs = byName(map[string]string{"EVAL": "EVALSHA EVAL_RO EVALSHA_RO", "FCALL": "FCALL_RO", "DEL": "UNLINK"})

// containers are the commands whose first argument is a subcommand.
var containers = strings.Fields("ACL CLIENT CLUSTER COMMAND CONFIG DEBUG FUNCTION MEMORY OBJECT PUBSUB SCRIPT SENTINEL XGROUP XINFO")

// A layout says which arguments of a command are keys.
type layout int

const (
	firstKey layout = iota
	noKeys
	secondKey
	twoKeys
	allKeys
	allButLast    // the last is a timeout
	alternateKeys // each is followed by its value
	countedFirst  // the first argument counts the keys that follow it
	countedSecond
	streamKeys // the first half of what follows STREAMS
)

var layouts = byName(map[layout]string{
	noKeys: `PING HELLO AUTH SELECT CLIENT SCRIPT FUNCTION COMMAND CLUSTER SENTINEL ACL CONFIG DEBUG INFO ECHO WAIT WAITAOF
		KEYS SCAN SWAPDB FLUSHALL FLUSHDB REPLICAOF SLAVEOF PUBLISH SPUBLISH PUBSUB
		SUBSCRIBE PSUBSCRIBE SSUBSCRIBE UNSUBSCRIBE PUNSUBSCRIBE SUNSUBSCRIBE`,
	secondKey:     "OBJECT MEMORY XGROUP XINFO",
	twoKeys:       "RENAME RENAMENX COPY SMOVE LMOVE BLMOVE RPOPLPUSH BRPOPLPUSH ZRANGESTORE",
	allKeys:       "DEL UNLINK EXISTS TOUCH MGET WATCH SDIFF SINTER SUNION SDIFFSTORE SINTERSTORE SUNIONSTORE",
	allButLast:    "BLPOP BRPOP BZPOPMIN BZPOPMAX",
	alternateKeys: "MSET MSETNX",
	countedFirst:  "LMPOP ZMPOP",
	countedSecond: "EVAL EVALSHA EVAL_RO EVALSHA_RO FCALL FCALL_RO BLMPOP BZMPOP",
	streamKeys:    "XREAD XREADGROUP",
})

// keysAmong returns the keys among a command's arguments.
func keysAmong(command string, args []string) (keys []string) {
	switch layouts[command] {
	case firstKey:
		return span(args, 0, 1)
	case secondKey:
		return span(args, 1, 1)
	case twoKeys:
		return span(args, 0, 2)
	case allKeys:
		return args
	case allButLast:
		return span(args, 0, len(args)-1)
	case alternateKeys:
		for pair := range slices.Chunk(args, 2) {
			keys = append(keys, pair[0])
		}
	case countedFirst:
		return counted(args)
	case countedSecond:
		return counted(span(args, 1, len(args)))
	case streamKeys:
		first := 1 + slices.IndexFunc(args, func(arg string) bool { return strings.EqualFold(arg, "STREAMS") })
		return span(args, first, (len(args)-first)/2)
	}
	return keys
}

// span returns up to count words, from a given one on.
func span(words []string, from, count int) []string {
	rest := words[min(from, len(words)):]
	return rest[:max(0, min(count, len(rest)))]
}

// counted returns as many words as the first says, from the second on.
func counted(words []string) []string {
	if len(words) == 0 {
		return nil
	}
	count, _ := strconv.Atoi(words[0])
	return span(words, 1, count)
}

// optionsAfter says how many words, the command's own included, come before its options.
// Only there is a word such as "nx" an option, and not a key or a value.
var optionsAfter = byName(map[int]string{
	1: "FLUSHALL FLUSHDB XREAD XREADGROUP",
	2: "GETEX DELEX ZADD SCAN HELLO CLIENT/TRACKING CLIENT/CACHING CLIENT/REPLY CLIENT/SETINFO CLIENT/MAINT_NOTIFICATIONS",
	3: "SET EXPIRE PEXPIRE EXPIREAT PEXPIREAT COPY HSCAN SSCAN ZSCAN LPOS LMOVE BLMOVE",
	4: "ZRANGE ZREVRANGE ZRANGEBYSCORE ZREVRANGEBYSCORE XRANGE XREVRANGE",
})

// optionValues says how many values follow each option.
var optionValues = byName(map[int]string{
	0: `NX XX GT LT CH INCR GET KEEPTTL PERSIST REPLACE LEFT RIGHT REV BYSCORE BYLEX WITHSCORES NOACK SYNC ASYNC
		ON OFF YES NO SKIP OPTIN OPTOUT BCAST NOLOOP`,
	1:         "EX PX EXAT PXAT IFEQ IFNE MATCH COUNT TYPE BLOCK RANK DB SETNAME PREFIX REDIRECT LIB-NAME LIB-VER",
	2:         "LIMIT AUTH GROUP",
	maxLength: "STREAMS",
})
