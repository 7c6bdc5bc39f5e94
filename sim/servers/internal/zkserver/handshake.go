package zkserver

import (
	"encoding/binary"
	"time"
)

// connectRequest is the packet that opens a new session.
func connectRequest(timeout time.Duration) []byte {
	// Length, protocol version, last zxid, timeout, session id, and a blank password of 16 bytes.
	b := make([]byte, 4+4+8+4+8+4+16)
	binary.BigEndian.PutUint32(b, uint32(len(b)-4))
	binary.BigEndian.PutUint32(b[16:], uint32(timeout.Milliseconds()))
	binary.BigEndian.PutUint32(b[28:], 16)
	return b
}

// A handshake picks the session's id out of what a server sends on a connection.
// The first packet begins with its length, a protocol version, a timeout and the id.
type handshake struct{ head []byte }

// session takes the next bytes. It returns the id once, when it is complete,
// and otherwise zero, which is also how a server refuses a session.
func (h *handshake) session(b []byte) int64 {
	const end = 4 + 4 + 4 + 8
	if len(h.head) == end {
		return 0
	}
	h.head = append(h.head, b[:min(len(b), end-len(h.head))]...)
	// The answer to a four-letter word is text, which has no protocol version of zero.
	if len(h.head) < end || binary.BigEndian.Uint32(h.head[4:]) != 0 {
		return 0
	}
	return int64(binary.BigEndian.Uint64(h.head[end-8:]))
}
