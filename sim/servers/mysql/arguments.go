package mysql

import "github.com/locksim/locksim/sim/servers/internal/sqltext"

// noAttributes comes before the text of a query that has none, if the connection has queryAttributes: a count of them, and of their sets.
const noAttributes = "\x00\x01"

// query reads what follows the command of a query, and returns its text. Attributes have the form of a prepared statement's arguments.
func (c *cursor) query(options capabilities) string {
	if options&queryAttributes != 0 {
		count, _ := c.varying(), c.varying()
		new(prepared).values(c, count, options)
	}
	return string(c.rest)
}

// arguments reads what follows the statement's id in an execution. Any attributes come after the arguments, and are left out.
func (s *prepared) arguments(c *cursor, options capabilities) []sqltext.Argument {
	const unused = 1 + 4 // the cursor's type, and a count that is always 1
	defer clear(s.longData)
	if s.count == 0 {
		return nil
	}
	c.take(unused)
	count := s.count
	if options&queryAttributes != 0 {
		count = c.varying()
	}
	args := s.values(c, count, options)
	return args[:min(uint64(len(args)), s.count)]
}

// values reads which of count values are null, their types, and the values.
func (s *prepared) values(c *cursor, count uint64, options capabilities) (args []sqltext.Argument) {
	const unsignedFlag = 0x80
	if count == 0 {
		return nil
	}
	nulls := c.take((count-1)/8 + 1)
	if c.fixed(1) != 0 { // else the types are those of the last execution
		s.parameters = nil
		for i := uint64(0); i < count && c.err == nil; i++ {
			s.parameters = append(s.parameters, column{kind: byte(c.fixed(1)), unsigned: c.fixed(1)&unsignedFlag != 0})
			if options&queryAttributes != 0 {
				c.text() // its name
			}
		}
	}
	for i := 0; uint64(i) < min(count, uint64(len(s.parameters))) && c.err == nil; i++ {
		data, isLong := s.longData[i]
		value := sqltext.Null
		if isLong {
			value = sqltext.Quoted(string(data))
		} else if !hasBit(nulls, i) {
			value = c.binaryValue(s.parameters[i])
		}
		args = append(args, sqltext.Argument{Value: value})
	}
	return args
}
