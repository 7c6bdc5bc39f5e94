package postgres

import (
	"encoding/binary"
	"encoding/hex"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/locksim/locksim/sim/servers/internal/sqltext"
)

// values reads the arguments of a Bind, or a row. Either list may be too short, and one format stands for all.
func values(raw [][]byte, types []uint32, formats []int16) []sqltext.Value {
	out := make([]sqltext.Value, len(raw))
	for i, b := range raw {
		var oid uint32
		if i < len(types) {
			oid = types[i]
		}
		if len(formats) > 0 && formats[min(i, len(formats)-1)] == pgtype.BinaryFormatCode {
			out[i] = binaryValue(b, oid)
		} else {
			out[i] = textValue(b, oid)
		}
	}
	return out
}

// textValue reads a value in text form. It is NULL if b is nil.
func textValue(b []byte, oid uint32) sqltext.Value {
	if b == nil {
		return sqltext.Null
	}
	switch oid {
	case pgtype.BoolOID, pgtype.Int2OID, pgtype.Int4OID, pgtype.Int8OID, pgtype.OIDOID,
		pgtype.Float4OID, pgtype.Float8OID, pgtype.NumericOID:
		return sqltext.Bare(string(b))
	case pgtype.ByteaOID:
		digits, isHex := strings.CutPrefix(string(b), `\x`)
		decoded, err := hex.DecodeString(digits)
		if isHex && err == nil {
			return sqltext.Quoted(string(decoded))
		}
	}
	return sqltext.Quoted(string(b))
}

// typeMaps has pgx's codecs, which are slow to make and not safe for concurrent use.
var typeMaps = sync.Pool{New: func() any { return pgtype.NewMap() }}

// binaryValue reads a value in binary form. It gives the bytes themselves if it cannot.
func binaryValue(b []byte, oid uint32) sqltext.Value {
	if b == nil {
		return sqltext.Null
	}
	types := typeMaps.Get().(*pgtype.Map)
	defer typeMaps.Put(types)
	t, known := types.TypeForOID(oid)
	if !known || !decodesInBoundedSpace(t, b) {
		return sqltext.Quoted(string(b))
	}
	value, err := t.Codec.DecodeValue(types, oid, pgtype.BinaryFormatCode, b)
	if err != nil {
		return sqltext.Quoted(string(b))
	}
	if instant, ok := value.(time.Time); ok {
		value = instant.UTC()
	}
	written, err := types.Encode(oid, pgtype.TextFormatCode, value, []byte{})
	if err != nil {
		return sqltext.Quoted(string(b))
	}
	return textValue(written, oid)
}

// decodesInBoundedSpace reports whether pgx may be given b. Its codecs allocate whatever
// an array declares, and write out every zero of a numeric's weight.
func decodesInBoundedSpace(t *pgtype.Type, b []byte) bool {
	switch codec := t.Codec.(type) {
	case pgtype.BoolCodec, pgtype.Int2Codec, pgtype.Int4Codec, pgtype.Int8Codec, pgtype.Uint32Codec, pgtype.Uint64Codec,
		pgtype.Float4Codec, pgtype.Float8Codec, pgtype.UUIDCodec, pgtype.InetCodec, pgtype.IntervalCodec,
		pgtype.DateCodec, pgtype.TimeCodec, *pgtype.TimestampCodec, *pgtype.TimestamptzCodec:
		return true
	case pgtype.NumericCodec:
		const longest, mostWeight = 100, 25
		if len(b) < 8 || len(b) > longest {
			return false
		}
		weight, scale := int16(binary.BigEndian.Uint16(b[2:])), binary.BigEndian.Uint16(b[6:])
		return -mostWeight <= weight && weight <= mostWeight && scale <= longest
	case *pgtype.ArrayCodec:
		const header = 20 // of an array with one dimension
		_, ofText := codec.ElementType.Codec.(pgtype.TextCodec)
		isList := len(b) >= header && binary.BigEndian.Uint32(b) == 1 && int64(binary.BigEndian.Uint32(b[12:])) <= int64(len(b))
		return isList && (ofText || decodesInBoundedSpace(codec.ElementType, nil))
	}
	return false
}
