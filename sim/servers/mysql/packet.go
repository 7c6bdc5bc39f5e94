package mysql

import (
	"bytes"
	"encoding/binary"
	"errors"
)

const (
	headerSize = 4 // a payload's length in three bytes, and the packet's number in its exchange
	// fullPayload is the length of a payload that goes on in the next packet.
	fullPayload = 1<<24 - 1
)

// The first byte of some of the server's packets.
const (
	okMark       = 0x00
	greetingMark = 0x0a // the version of the protocol
	nullMark     = 0xfb // also a request for a local file
	eofMark      = 0xfe
	errMark      = 0xff
)

// capabilities are a connection's options. MariaDB's own are the upper half.
type capabilities uint64

const (
	notMariaDB       capabilities = 1 << 0
	withDatabase     capabilities = 1 << 3
	protocol41       capabilities = 1 << 9
	secureConnection capabilities = 1 << 15
	pluginAuth       capabilities = 1 << 19
	longAuthData     capabilities = 1 << 21
	noEOF            capabilities = 1 << 24
	queryAttributes  capabilities = 1 << 27
	extendedMetadata capabilities = 1 << 35
	cachedMetadata   capabilities = 1 << 36
)

var errUnreadable = errors.New("not a packet of MySQL's")

// nextPayload returns the payload that b begins with, and its size with its headers. That is zero if b has only part of it.
func nextPayload(b []byte) (payload []byte, size int) {
	var parts [][]byte
	for len(b) >= size+headerSize {
		length := int(binary.LittleEndian.Uint32(b[size:]) & fullPayload)
		size += headerSize + length
		if len(b) < size {
			break
		}
		parts = append(parts, b[size-length:size])
		if length < fullPayload {
			return bytes.Join(parts, nil), size
		}
	}
	return nil, 0
}

// appendPacket appends a payload that is shorter than fullPayload.
func appendPacket(b []byte, number byte, payload []byte) []byte {
	b = binary.LittleEndian.AppendUint32(b, uint32(len(payload))|uint32(number)<<24)
	return append(b, payload...)
}

// A cursor reads a payload's fields. Past the end it gives zeros, and has an error.
type cursor struct {
	rest []byte
	err  error
}

func (c *cursor) take(n uint64) []byte {
	if n > uint64(len(c.rest)) {
		c.rest, c.err = nil, errUnreadable
		return nil
	}
	taken := c.rest[:n]
	c.rest = c.rest[n:]
	return taken
}

// fixed reads an integer of size bytes.
func (c *cursor) fixed(size uint64) (n uint64) {
	for i, b := range c.take(size) {
		n |= uint64(b) << (8 * i)
	}
	return n
}

// varying reads a length-encoded integer.
func (c *cursor) varying() uint64 {
	first := c.fixed(1)
	switch first {
	case 0xfc:
		return c.fixed(2)
	case 0xfd:
		return c.fixed(3)
	case 0xfe:
		return c.fixed(8)
	}
	return first
}

// text reads a length-encoded string.
func (c *cursor) text() string { return string(c.take(c.varying())) }

// terminated reads a string that a zero ends.
func (c *cursor) terminated() string {
	text, rest, _ := bytes.Cut(c.rest, []byte{0})
	c.rest = rest
	return string(text)
}

// skip reports whether the next byte is mark, and if so reads it.
func (c *cursor) skip(mark byte) (found bool) {
	c.rest, found = bytes.CutPrefix(c.rest, []byte{mark})
	return found
}
