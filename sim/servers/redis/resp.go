package redis

import (
	"bytes"
	"strconv"
	"strings"
)

// Bounds on what a stream may declare. The first two are Redis's own.
const (
	maxLength = 512 << 20 // of a string, or of an aggregate
	maxInline = 64 << 10  // of a request's line
	maxDepth  = 64
)

// A value is one value of RESP2 or RESP3.
type value struct {
	kind  byte // the byte that begins it. It is '_' for every null, and '$' for a word of an inline command
	text  string
	items []value // a map's keys and values alternate
}

// word returns the text of item i, or "" if there is none.
func (v value) word(i int) string {
	if i >= len(v.items) {
		return ""
	}
	return v.items[i].text
}

// words returns the text of each item.
func (v value) words() (words []string) {
	for _, item := range v.items {
		words = append(words, item.text)
	}
	return words
}

// A parser reads one direction of a connection, however it is split. It looks at each
// byte a fixed number of times, and allocates only for bytes that it has been given.
type parser struct {
	requests bool // it reads a client's side: arrays of strings, and inline commands

	buffer   []byte    // from the start of the first value that is not complete
	read     int       // how much of buffer has been parsed
	searched int       // how much of buffer is known to have no line's end after read
	open     []partial // outermost first
	done     []value
}

// A partial is a value that lacks some items or, if it is a string, that many bytes.
type partial struct {
	value
	lacks int
}

func isString(kind byte) bool { return kind == '$' || kind == '!' || kind == '=' }

// feed returns the values that a packet completes. If it comes to bytes that are not RESP,
// it returns the rest of its input as garbled, and starts afresh with the next packet.
func (p *parser) feed(packet []byte) (values []value, garbled []byte) {
	p.buffer = append(p.buffer, packet...)
	for {
		advanced, valid := p.step()
		if !valid {
			values, garbled = p.done, p.buffer
			*p = parser{requests: p.requests}
			return values, garbled
		}
		if !advanced {
			values, p.done = p.done, nil
			return values, nil
		}
		if len(p.open) == 0 {
			p.buffer, p.read, p.searched = p.buffer[p.read:], 0, 0
		}
	}
}

// step reads one line or one string's body, if it is all there.
func (p *parser) step() (advanced, valid bool) {
	if len(p.open) > 0 && isString(p.open[len(p.open)-1].kind) {
		return p.body()
	}
	if p.read == len(p.buffer) {
		return false, true
	}
	kind := p.buffer[p.read]
	if !p.expects(kind) {
		return false, false
	}
	from := max(p.read, p.searched)
	length := bytes.IndexByte(p.buffer[from:], '\n')
	if length < 0 {
		p.searched = len(p.buffer)
		return false, !p.requests || p.searched-p.read <= maxInline
	}
	line := strings.TrimSuffix(string(p.buffer[p.read:from+length]), "\r")
	p.read = from + length + 1
	if p.requests && len(p.open) == 0 && kind != '*' {
		return true, p.inline(line)
	}
	return true, p.header(kind, line[1:])
}

// expects reports whether the next line may begin with a given byte.
func (p *parser) expects(kind byte) bool {
	if p.requests {
		return len(p.open) == 0 || kind == '$'
	}
	return strings.IndexByte("+-:,(#_$!=*%~>|", kind) >= 0
}

func (p *parser) header(kind byte, text string) (valid bool) {
	if strings.IndexByte("+-:,(#_", kind) >= 0 {
		p.complete(value{kind: kind, text: text})
		return true
	}
	size, err := strconv.Atoi(text)
	if err != nil || size < -1 || size > maxLength || len(p.open) == maxDepth {
		return false
	}
	if kind == '%' || kind == '|' {
		size *= 2
	}
	switch {
	case size < 0:
		p.complete(value{kind: '_'})
	case size == 0 && !isString(kind):
		p.complete(value{kind: kind})
	default:
		p.open = append(p.open, partial{value{kind: kind}, size})
	}
	return true
}

func (p *parser) body() (advanced, valid bool) {
	s := p.open[len(p.open)-1]
	rest := p.buffer[p.read:]
	if len(rest) < s.lacks+len("\r\n") {
		return false, true
	}
	if !bytes.HasPrefix(rest[s.lacks:], []byte("\r\n")) {
		return false, false
	}
	p.read += s.lacks + len("\r\n")
	p.open = p.open[:len(p.open)-1]
	p.complete(value{kind: s.kind, text: string(rest[:s.lacks])})
	return true, true
}

// complete adds a value to the aggregate that it is in, which may complete that too. It drops
// attributes. An invalidation stands alone even inside a reply, where some releases write it.
func (p *parser) complete(v value) {
	for v.kind != '|' {
		invalidation := v.kind == '>' && v.word(0) == "invalidate"
		if len(p.open) == 0 || invalidation {
			p.done = append(p.done, v)
			return
		}
		outer := &p.open[len(p.open)-1]
		outer.items = append(outer.items, v)
		outer.lacks--
		if outer.lacks > 0 {
			return
		}
		v, p.open = outer.value, p.open[:len(p.open)-1]
	}
}

// inline reads a command as it is typed at a terminal: words, which may be quoted.
func (p *parser) inline(line string) (valid bool) {
	command := value{kind: '*'}
	for {
		line = strings.TrimLeft(line, " \t")
		if line == "" {
			break
		}
		var word string
		word, line, valid = cutWord(line)
		if !valid {
			return false
		}
		command.items = append(command.items, value{kind: '$', text: word})
	}
	p.complete(command)
	return true
}

func cutWord(line string) (word, rest string, valid bool) {
	switch line[0] {
	case '\'':
		return strings.Cut(line[1:], "'")
	case '"':
		quoted, err := strconv.QuotedPrefix(line)
		word, _ = strconv.Unquote(quoted)
		return word, line[len(quoted):], err == nil
	}
	end := strings.IndexAny(line, " \t")
	if end < 0 {
		end = len(line)
	}
	return line[:end], line[end:], true
}
