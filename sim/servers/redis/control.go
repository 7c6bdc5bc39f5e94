package redis

import (
	"bufio"
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/internal/process/watchdog"
)

// A control is our own connection to a server, outside the simulated network.
// go-redis cannot serve here, since its timers and channels belong to one bubble.
type control struct {
	stream  *watchdog.Stream
	replies *bufio.Reader
	request []byte
	sent    int // how many commands
}

// dialControl returns a control that gives up on a server that is silent for limit.
func dialControl(path string, limit time.Duration) (*control, error) {
	socket, err := process.DialUnix(path)
	if err != nil {
		return nil, err
	}
	return newControl(socket, limit), nil
}

func newControl(socket *process.Socket, limit time.Duration) *control {
	stream := watchdog.NewStream(socket)
	stream.Limit = limit
	return &control{stream: stream, replies: bufio.NewReader(stream)}
}

// A commander runs commands on a server, past the simulated network.
type commander interface {
	do(args ...string) ([]string, error)
}

// An errorReply is a server's answer that it will not run a command.
type errorReply string

func (e errorReply) Error() string { return string(e) }

func readInfo(c commander, section string) (info, error) {
	reply, err := c.do("INFO", section)
	return info(strings.Join(reply, "")), err
}

// configure changes settings, and returns the changes that undo that.
func configure(c commander, changes [][2]string) (undo [][2]string, err error) {
	for _, setting := range changes {
		old, err := c.do("CONFIG", "GET", setting[0])
		if err != nil {
			return nil, err
		}
		if _, err := c.do("CONFIG", "SET", setting[0], setting[1]); err != nil {
			return nil, err
		}
		undo = slices.Insert(undo, 0, [2]string(old))
	}
	return undo, nil
}

// deleteKey deletes a key, and leaves c on the first database.
func deleteKey(c commander, db, key string) error {
	for _, command := range [][]string{{"SELECT", db}, {"DEL", key}, {"SELECT", "0"}} {
		if _, err := c.do(command...); err != nil {
			return err
		}
	}
	return nil
}

// do runs a command, and returns the scalars of its reply in order.
func (c *control) do(args ...string) ([]string, error) {
	c.sent++
	c.request = appendCommand(c.request[:0], args...)
	_, err := c.stream.Write(c.request)
	var reply []string
	if err == nil {
		reply, err = c.read(nil)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", args[0], err)
	}
	return reply, nil
}

func appendCommand(b []byte, args ...string) []byte {
	b = appendHeader(b, '*', len(args))
	for _, arg := range args {
		b = append(append(appendHeader(b, '$', len(arg)), arg...), "\r\n"...)
	}
	return b
}

func appendHeader(b []byte, kind byte, size int) []byte {
	return append(strconv.AppendInt(append(b, kind), int64(size), 10), "\r\n"...)
}

func (c *control) read(scalars []string) ([]string, error) {
	line, err := c.replies.ReadString('\n')
	if err != nil {
		return nil, err
	}
	kind, text := line[0], strings.TrimSpace(line[1:])
	size, _ := strconv.Atoi(text)
	switch {
	case kind == '-':
		return nil, errorReply(text)
	case kind == '*':
		for ; size > 0 && err == nil; size-- {
			scalars, err = c.read(scalars)
		}
		return scalars, err
	case kind == '$' && size < 0:
		return append(scalars, ""), nil
	case kind == '$':
		body := make([]byte, size+len("\r\n"))
		_, err = io.ReadFull(c.replies, body)
		return append(scalars, string(body[:size])), err
	}
	return append(scalars, text), nil
}

// An info is the text of an INFO reply.
type info string

// field returns a field's value, or "" if there is none.
func (i info) field(name string) string {
	_, rest, _ := strings.Cut(string(i), "\n"+name+":")
	value, _, _ := strings.Cut(rest, "\r")
	return value
}

// positive reports whether a count is there and above zero.
func (i info) positive(name string) bool {
	value := i.field(name)
	return value != "" && value != "0"
}
