package redis

import (
	"cmp"
	"errors"
	"slices"
	"strconv"
	"time"
)

// Redis removes an expired key when it is touched, or when a background search
// comes upon it. That search runs in an order, and at moments, that differ from
// process to process. So on simulated time it is off, and we touch the keys
// instead whenever a client could tell the difference. The server still decides
// what has expired, and sends its own notifications.

// sweepScript touches the keys in ARGV, given as database and name, and then all
// the others. It returns the database, name and time to live of each that has one.
const sweepScript = `
for i = 1, #ARGV, 2 do
	redis.call('SELECT', ARGV[i])
	redis.call('EXISTS', ARGV[i + 1])
end
local leases = {}
for db in string.gmatch(redis.call('INFO', 'keyspace'), 'db(%d+):keys=%d+,expires=[1-9]') do
	redis.call('SELECT', db)
	local cursor = '0'
	repeat
		local page = redis.call('SCAN', cursor, 'COUNT', 1000)
		cursor = page[1]
		for _, key in ipairs(page[2]) do
			local ttl = redis.call('PTTL', key)
			if ttl >= 0 then
				leases[#leases + 1] = {db, key, ttl}
			end
		end
	until cursor == '0'
end
return leases`

// A lease is a key with an expiry.
type lease struct {
	db, key string
	end     time.Time // the first instant at which it is gone
}

func (l lease) expired(now time.Time) bool { return !now.Before(l.end) }

// notifiesExpiry reports whether some client is told when a key expires.
func (m *member) notifiesExpiry() bool {
	return m.notifications || m.status.positive("tracking_clients")
}

// sweep removes the expired keys, those that it knew of in order of expiry, and
// lists the leases that remain.
func (m *member) sweep() error {
	command := []string{"EVAL", sweepScript, "0"}
	for _, l := range m.leases {
		if l.expired(m.now) {
			command = append(command, l.db, l.key)
		}
	}
	reply, err := m.do(command...)
	if err != nil {
		return err
	}
	m.leases = m.leases[:0]
	for fields := range slices.Chunk(reply, 3) {
		ttl, err := strconv.ParseInt(fields[len(fields)-1], 10, 64)
		if err != nil || len(fields) != 3 {
			return m.explain(errors.New("its list of keys is garbled"))
		}
		// Redis counts whole milliseconds, and a key lives through its last one.
		end := time.UnixMilli(m.now.UnixMilli() + min(ttl, longestLease.Milliseconds()) + 1)
		m.leases = append(m.leases, lease{db: fields[0], key: fields[1], end: end})
	}
	slices.SortFunc(m.leases, func(a, b lease) int {
		return cmp.Or(a.end.Compare(b.end), cmp.Compare(a.db, b.db), cmp.Compare(a.key, b.key))
	})
	return m.settle()
}

// longestLease is longer than any case, and short enough not to overflow a timer.
const longestLease = 365 * 24 * time.Hour
