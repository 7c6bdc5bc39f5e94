package redis

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/text"
	"github.com/locksim/locksim/internal/trace"
)

// snapshotScript returns each key's database, name, type, time to live and size, and then a count
// of strings and those strings. They are its contents, unless it has more than 1000 items.
// Each is cut a little beyond what a trace shows.
const snapshotScript = `
local readers = {
	hash = {'HLEN', 'HGETALL'}, set = {'SCARD', 'SMEMBERS'}, list = {'LLEN', 'LRANGE', 0, -1},
	zset = {'ZCARD', 'ZRANGE', 0, -1, 'WITHSCORES'}, stream = {'XLEN'},
}
local keys = {}
for db in string.gmatch(redis.call('INFO', 'keyspace'), 'db(%d+):keys=') do
	redis.call('SELECT', db)
	for _, key in ipairs(redis.call('KEYS', '*')) do
		local kind, size, contents = redis.call('TYPE', key).ok, 0, {}
		local reader = readers[kind]
		if kind == 'string' then
			contents = {redis.call('GETRANGE', key, 0, 499)}
		elseif reader then
			size = redis.call(reader[1], key)
			if reader[2] and size <= 1000 then
				contents = redis.call(reader[2], key, unpack(reader, 3))
			end
		end
		for i, item in ipairs(contents) do
			contents[i] = string.sub(item, 1, 500)
		end
		keys[#keys + 1] = {db, key, kind, math.min(redis.call('PTTL', key), 2^50), size, #contents, contents}
	end
end
return keys`

// shownItems is the most items of one key that an entry shows.
const shownItems = 16

// horizon is the time from which an expiry counts as none, since a trace could not hold it.
var horizon = time.Date(2136, time.January, 1, 0, 0, 0, 0, time.UTC)

// A storedKey is a key that a process has in memory, though it may have expired.
type storedKey struct {
	lease // whose end is zero if the key has no expiry
	value string
}

// A snapshot is a process's keys. It holds until the process's next step, or the next
// command on its control connection.
type snapshot struct {
	keys    []storedKey
	control *control
	sent    int
}

// storedKeys returns the keys of a process that is up, and changes nothing.
func (m *member) storedKeys() ([]storedKey, error) {
	if m.snapshot.control == m.control && m.snapshot.sent == m.control.sent {
		return m.snapshot.keys, nil
	}
	keys, err := m.readKeys(m.control, m.earliest, m.now, func(wall time.Time) { m.clock.Set(wall, m.cronTime) })
	m.snapshot = snapshot{keys, m.control, m.control.sent}
	return keys, m.explain(err)
}

// readKeys reads the keys of a process whose wall clock, which set moves, is at now and has never been before earliest.
//
// To read a key that has expired is to remove it, and Redis tells its replica, its subscribers and its
// tracking clients. So the clock is put back for the reading, to when nothing had expired.
func (r release) readKeys(c commander, earliest, now time.Time, set func(time.Time)) ([]storedKey, error) {
	eval, dawn := "EVAL", time.UnixMilli(1) // older releases store a key whose deadline has passed, however long ago
	if r.major >= 7 {
		eval = "EVAL_RO" // which a pause of writes lets through
	}
	if r.major >= 8 {
		dawn = earliest // its work on a step forward grows with the step: from 1970 it would take seconds
	}
	set(dawn)
	reply, err := c.do(eval, snapshotScript, "0")
	set(now)
	_, pingErr := c.do("PING") // Redis keeps a copy of the time, which a command renews
	if err := cmp.Or(err, pingErr); err != nil {
		return nil, err
	}
	return parseSnapshot(reply, dawn)
}

// parseSnapshot reads what snapshotScript returned at a given time.
func parseSnapshot(reply []string, at time.Time) (keys []storedKey, err error) {
	const fields = 6
	garbled := errors.New("its list of keys is garbled")
	for len(reply) > 0 {
		if len(reply) < fields {
			return nil, garbled
		}
		ttl, ttlErr := strconv.ParseInt(reply[3], 10, 64)
		size, sizeErr := strconv.Atoi(reply[4])
		count, countErr := strconv.Atoi(reply[5])
		if errors.Join(ttlErr, sizeErr, countErr) != nil || count > len(reply)-fields {
			return nil, garbled
		}
		k := storedKey{lease{db: reply[0], key: reply[1]}, valueText(reply[2], size, reply[fields:fields+count])}
		// A key lives through its last millisecond.
		end := time.UnixMilli(at.UnixMilli() + ttl + 1)
		if ttl >= 0 && end.Before(horizon) {
			k.end = end
		}
		keys, reply = append(keys, k), reply[fields+count:]
	}
	return keys, nil
}

// valueText writes the value of a key of a given type on one line. Hashes and sets are sorted.
func valueText(kind string, size int, contents []string) string {
	if kind == "string" {
		return trace.Word(strings.Join(contents, ""))
	}
	if len(contents) == 0 {
		return fmt.Sprintf("(%s of %d)", kind, size)
	}
	paired := kind == "hash" || kind == "zset"
	var items [][]string
	for item := range slices.Chunk(contents, map[bool]int{false: 1, true: 2}[paired]) {
		items = append(items, item)
	}
	opening, closing := "[", "]"
	if kind == "hash" || kind == "set" {
		opening, closing = "{", "}"
		slices.SortFunc(items, func(a, b []string) int { return cmp.Compare(a[0], b[0]) })
	}
	var shown []string
	for _, item := range items[:min(len(items), shownItems)] {
		word := trace.Word(item[0])
		if len(item) == 2 {
			word += ": " + trace.Word(item[1])
		}
		shown = append(shown, word)
	}
	if len(items) > shownItems {
		shown = append(shown, fmt.Sprintf("… %d more", len(items)-shownItems))
	}
	return opening + text.Shorten(strings.Join(shown, ", "), trace.MaxText) + closing
}
