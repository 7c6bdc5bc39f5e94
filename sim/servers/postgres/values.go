package postgres

import (
	"cmp"
	"encoding/binary"
	"encoding/hex"
	"fmt"
	"math"
	"strings"
	"sync"
	"time"

	"github.com/jackc/pgx/v5/pgtype"

	"github.com/locksim/locksim/sim/servers/internal/sqltext"
)

// sessionIDOID is no type of the server's. It marks a column that is shown as sqltext.SessionID.
const sessionIDOID = math.MaxUint32

// values reads the arguments of a Bind, or a row. Either list may be too short, and one format stands for all.
func values(raw [][]byte, types []uint32, formats []int16) []sqltext.Value {
	out := make([]sqltext.Value, len(raw))
	for i, b := range raw {
		var oid uint32
		if i < len(types) {
			oid = types[i]
		}
		switch {
		case oid == sessionIDOID:
			out[i] = sqltext.SessionID
		case len(formats) > 0 && formats[min(i, len(formats)-1)] == pgtype.BinaryFormatCode:
			out[i] = binaryValue(b, oid)
		default:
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
	if oid == pgtype.NumericOID {
		return numericValue(b)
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

// decodesInBoundedSpace reports whether pgx may be given b. It allocates whatever an array declares.
func decodesInBoundedSpace(t *pgtype.Type, b []byte) bool {
	switch codec := t.Codec.(type) {
	case pgtype.BoolCodec, pgtype.Int2Codec, pgtype.Int4Codec, pgtype.Int8Codec, pgtype.Uint32Codec, pgtype.Uint64Codec,
		pgtype.Float4Codec, pgtype.Float8Codec, pgtype.UUIDCodec, pgtype.InetCodec, pgtype.IntervalCodec,
		pgtype.DateCodec, pgtype.TimeCodec, *pgtype.TimestampCodec, *pgtype.TimestamptzCodec:
		return true
	case *pgtype.ArrayCodec:
		const header = 20 // of an array with one dimension
		_, ofText := codec.ElementType.Codec.(pgtype.TextCodec)
		isList := len(b) >= header && binary.BigEndian.Uint32(b) == 1 && int64(binary.BigEndian.Uint32(b[12:])) <= int64(len(b))
		return isList && (ofText || decodesInBoundedSpace(codec.ElementType, nil))
	}
	return false
}

// numericValue reads a numeric of a modest size, which is in groups of four digits. pgx's codec never returns from some zeros.
func numericValue(b []byte) sqltext.Value {
	const header, negative, mostGroups, groupSize = 8, 0x4000, 30, 4
	if len(b) < header {
		return sqltext.Quoted(string(b))
	}
	field := func(i int) int { return int(int16(binary.BigEndian.Uint16(b[2*i:]))) }
	groups, weight, sign, scale := field(0), field(1), field(2), field(3)
	isModest := weight < mostGroups && 0 <= scale && scale < groupSize*mostGroups
	if len(b) != header+2*groups || sign&^negative != 0 || !isModest {
		return sqltext.Quoted(string(b))
	}
	// digits writes the groups that stand for the powers of 10,000 from high down to low.
	digits := func(high, low int) (text string) {
		for i := weight - high; i <= weight-low; i++ {
			group := 0
			if 0 <= i && i < groups {
				group = field(header/2 + i)
			}
			text += fmt.Sprintf("%04d", group)
		}
		return text
	}
	text := cmp.Or(strings.TrimLeft(digits(weight, 0), "0"), "0")
	if scale > 0 {
		text += "." + digits(-1, -mostGroups)[:scale]
	}
	if sign == negative {
		text = "-" + text
	}
	return sqltext.Bare(text)
}
