package history

import (
	"bytes"
	"crypto/sha256"
	"encoding/binary"
	"encoding/hex"
	"slices"
)

// Digest identifies what happened, as 16 hex digits of SHA-256. It ignores the
// order of Ops, and what is only for the reader (Protocol, Damage, Origin,
// Assumed, Text and Error), since an error's wording can differ between equal runs.
func (h History) Digest() string {
	sums := make([][sha256.Size]byte, len(h.Ops))
	var buf []byte
	for i := range h.Ops {
		buf = h.Ops[i].appendFacts(buf[:0])
		sums[i] = sha256.Sum256(buf)
	}
	slices.SortFunc(sums, func(a, b [sha256.Size]byte) int { return bytes.Compare(a[:], b[:]) })
	all := sha256.New()
	for i := range sums {
		all.Write(sums[i][:])
	}
	return hex.EncodeToString(all.Sum(nil)[:8])
}

// appendFacts appends an encoding of op that no different op shares.
func (op *Op) appendFacts(b []byte) []byte {
	texts := [...]string{op.Client, op.Node, string(op.Kind), op.Lock, op.Grant, op.Session, string(op.Outcome), op.Fault}
	for _, s := range texts {
		b = append(binary.AppendUvarint(b, uint64(len(s))), s...)
	}
	numbers := [...]int64{int64(op.Call), int64(op.Return), int64(op.TTL), int64(op.Until), int64(op.Deadline), op.Token, op.Value}
	for _, n := range numbers {
		b = binary.AppendVarint(b, n)
	}
	// What versions 2 and 3 added counts only where it is set, so that older histories keep their digests.
	var flags byte
	if op.Shared {
		flags |= 1
	}
	if op.Renewed {
		flags |= 2
	}
	if op.Permits > 1 {
		flags |= 4
	}
	b = append(b, flags)
	if op.Permits > 1 {
		b = binary.AppendVarint(b, int64(op.Permits))
	}
	if op.SessionTTL != 0 {
		b = binary.AppendVarint(b, int64(op.SessionTTL))
	}
	return b
}
