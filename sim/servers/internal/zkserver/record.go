package zkserver

import (
	"encoding/binary"
	"fmt"
)

// A record is a message in Jute, ZooKeeper's encoding, read from the front. Once
// a field is cut short or makes no sense, bad is set and every later field is zero.
type record struct {
	rest []byte
	bad  bool
}

func (r *record) fail() { r.rest, r.bad = nil, true }

// take returns the next n bytes, or nil if there are fewer.
func (r *record) take(n int) []byte {
	if n < 0 || n > len(r.rest) {
		r.fail()
		return nil
	}
	b := r.rest[:n]
	r.rest = r.rest[n:]
	return b
}

func (r *record) bool() bool {
	b := r.take(1)
	return len(b) == 1 && b[0] != 0
}

func (r *record) int() int32 {
	b := r.take(4)
	if b == nil {
		return 0
	}
	return int32(binary.BigEndian.Uint32(b))
}

func (r *record) long() int64 { return int64(r.int())<<32 | int64(uint32(r.int())) }

// length reads the size of a string or a list. Null, which is -1, counts as empty.
func (r *record) length() int {
	n := int(r.int())
	if n < -1 || n > len(r.rest) {
		r.fail()
		return 0
	}
	return max(n, 0)
}

// string also reads a buffer.
func (r *record) string() string { return string(r.take(r.length())) }

func (r *record) strings() (list []string) {
	for n := r.length(); n > 0 && !r.bad; n-- {
		list = append(list, r.string())
	}
	return list
}

// skipACL passes over an access list, whose ids may be the hashes of passwords.
func (r *record) skipACL() {
	for n := r.length(); n > 0 && !r.bad; n-- {
		r.int()
		r.string()
		r.string()
	}
}

// stat returns the fields of a node's Stat that locks use.
func (r *record) stat() string {
	czxid := r.long()
	r.take(3 * 8) // mzxid, ctime and mtime
	version := r.int()
	r.take(2 * 4) // cversion and aversion
	owner := r.long()
	r.take(2*4 + 8) // dataLength, numChildren and pzxid
	if owner == 0 {
		return fmt.Sprintf("(czxid %d, version %d)", czxid, version)
	}
	return fmt.Sprintf("(czxid %d, version %d, %s)", czxid, version, sessionName(owner))
}

// multiHeader reads what precedes each part of a multi. more is false after the last part.
func (r *record) multiHeader() (op int32, more bool) {
	op = r.int()
	done := r.bool()
	r.int() // an error's code, which its part repeats
	return op, !done && !r.bad
}

// sessionName writes a session's id in hexadecimal, as ZooKeeper does.
func sessionName(id int64) string { return fmt.Sprintf("session %#x", uint64(id)) }

func appendString(b []byte, s string) []byte {
	return append(binary.BigEndian.AppendUint32(b, uint32(len(s))), s...)
}
