package redis

import (
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/trace"
)

const replicaRole = "replica"

// Inspect implements driver.Inspector.
func (s *server) Inspect() (members []driver.Member, err error) {
	err = s.locked(func() error {
		for i, m := range s.members {
			if !m.up() {
				members = append(members, driver.Member{Role: trace.Down})
				continue
			}
			keys, err := m.storedKeys()
			if err != nil {
				return err
			}
			members = append(members, driver.Member{Role: s.role(i), Decides: i == s.primary, Entries: entriesOf(keys, s.env.Now())})
		}
		return nil
	})
	return members, err
}

// role is that of a member that is up.
func (s *server) role(member int) string {
	switch {
	case len(s.members) == 1:
		return ""
	case member == s.primary:
		return trace.Primary
	}
	return replicaRole
}

// entriesOf returns the keys that have not expired by a reading of their server's clock.
func entriesOf(keys []storedKey, now time.Time) (entries []driver.Entry) {
	for _, k := range keys {
		e := driver.Entry{Entry: trace.Entry{Kind: "key", Name: entryName(k.db, k.key), Value: k.value}}
		if !k.end.IsZero() {
			e.Expiring, e.Left = true, k.end.Sub(now)
		}
		if !e.Expiring || e.Left > 0 {
			entries = append(entries, e)
		}
	}
	return entries
}

// Remove implements driver.Inspector. It deletes the key on the primary, if that is up.
func (s *server) Remove(e trace.Entry) error {
	return s.locked(func() error {
		m := s.members[s.primary]
		if !m.up() {
			return nil
		}
		keys, err := m.storedKeys()
		i := slices.IndexFunc(keys, func(k storedKey) bool { return entryName(k.db, k.key) == e.Name })
		if i < 0 {
			return err
		}
		return m.delete(keys[i].db, keys[i].key)
	})
}

// delete deletes a key in a step of its own, as a client's request would.
func (m *member) delete(db, key string) error {
	if err := m.advance(); err != nil {
		return err
	}
	if err := deleteKey(m, db, key); err != nil {
		return err
	}
	if err := m.settle(); err != nil {
		return err
	}
	return m.deliver()
}
