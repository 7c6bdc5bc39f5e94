package mysql

import (
	"fmt"
	"math"
	"strconv"
	"strings"

	"github.com/locksim/locksim/sim/servers/internal/sqltext"
)

// The types of value that are not sent as a string, and the decimals, which are.
const (
	typeDecimal    = 0
	typeTiny       = 1
	typeShort      = 2
	typeLong       = 3
	typeFloat      = 4
	typeDouble     = 5
	typeNull       = 6
	typeTimestamp  = 7
	typeLongLong   = 8
	typeInt24      = 9
	typeDate       = 10
	typeTime       = 11
	typeDateTime   = 12
	typeYear       = 13
	typeNewDecimal = 246
)

var integerSizes = map[byte]uint64{typeTiny: 1, typeShort: 2, typeYear: 2, typeLong: 4, typeInt24: 4, typeLongLong: 8}

// A column describes one of a result's values, or an argument.
type column struct {
	name            string
	kind            byte
	unsigned        bool
	primary, unique bool // it is part of the primary key, or is a unique key by itself
	binary          bool // it has no character set
}

// column reads a column's definition.
func (c *cursor) column(options capabilities) column {
	const primaryFlag, uniqueFlag, unsignedFlag, binaryCharset = 2, 4, 32, 63
	for range 4 { // the catalogue, the database and the table's two names
		c.text()
	}
	name := c.text()
	c.text()
	if options&extendedMetadata != 0 {
		c.text()
	}
	c.varying()
	charset, _, kind, flags := c.fixed(2), c.fixed(4), c.fixed(1), c.fixed(2)
	return column{
		name: name, kind: byte(kind), unsigned: flags&unsignedFlag != 0,
		primary: flags&primaryFlag != 0, unique: flags&uniqueFlag != 0, binary: charset == binaryCharset,
	}
}

// textValue reads a value in text form.
func (c *cursor) textValue(of column) sqltext.Value {
	if c.skip(nullMark) {
		return sqltext.Null
	}
	isFraction := of.kind == typeFloat || of.kind == typeDouble || of.kind == typeDecimal || of.kind == typeNewDecimal
	return sqltext.Value{Text: c.text(), Quoted: integerSizes[of.kind] == 0 && !isFraction}
}

// binaryValue reads a value in the form that prepared statements use.
func (c *cursor) binaryValue(of column) sqltext.Value {
	size := integerSizes[of.kind]
	switch {
	case size > 0 && of.unsigned:
		return sqltext.Bare(strconv.FormatUint(c.fixed(size), 10))
	case size > 0:
		unused := 64 - 8*size
		return sqltext.Bare(strconv.FormatInt(int64(c.fixed(size)<<unused)>>unused, 10))
	}
	switch of.kind {
	case typeNull:
		return sqltext.Null
	case typeFloat:
		return sqltext.Bare(fmt.Sprint(math.Float32frombits(uint32(c.fixed(4)))))
	case typeDouble:
		return sqltext.Bare(fmt.Sprint(math.Float64frombits(c.fixed(8))))
	case typeDate, typeDateTime, typeTimestamp:
		fields := cursor{rest: c.take(c.fixed(1))} // it leaves out the zeros at its end
		date := fmt.Sprintf("%04d-%02d-%02d", fields.fixed(2), fields.fixed(1), fields.fixed(1))
		if of.kind != typeDate {
			date += " " + fields.clock(0)
		}
		return sqltext.Quoted(date)
	case typeTime:
		fields := cursor{rest: c.take(c.fixed(1))}
		sign := ""
		if fields.fixed(1) != 0 {
			sign = "-"
		}
		return sqltext.Quoted(sign + fields.clock(fields.fixed(4)))
	}
	return c.textValue(of)
}

// clock reads the hours, minutes, seconds and microseconds that follow some whole days.
func (c *cursor) clock(days uint64) string {
	clock := fmt.Sprintf("%02d:%02d:%02d", 24*days+c.fixed(1), c.fixed(1), c.fixed(1))
	if len(c.rest) > 0 {
		clock += fmt.Sprintf(".%06d", c.fixed(4))
	}
	return clock
}

// row reads one row of a result. It stops at the first value that is missing.
func (c *cursor) row(columns []column, isBinary bool) (row []sqltext.Value) {
	const unusedBits = 2
	var nulls []byte
	if isBinary {
		c.take(1)
		nulls = c.take(uint64(len(columns)+unusedBits+7) / 8)
	}
	for i := 0; i < len(columns) && c.err == nil; i++ {
		switch {
		case !isBinary:
			row = append(row, c.textValue(columns[i]))
		case hasBit(nulls, i+unusedBits):
			row = append(row, sqltext.Null)
		default:
			row = append(row, c.binaryValue(columns[i]))
		}
		if strings.EqualFold(columns[i].name, "CONNECTION_ID()") {
			row[i] = sqltext.SessionID
		}
	}
	return row
}

func hasBit(bits []byte, i int) bool { return bits[i/8]&(1<<(i%8)) != 0 }
