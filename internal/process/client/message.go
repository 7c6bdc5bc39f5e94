package client

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/locksim/locksim/internal/engine/tracer"
	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/internal/text"
)

// A request is a line to the adapter.
type request struct {
	ID      int64  `json:"id"`
	Op      string `json:"op"`
	Handle  int64  `json:"handle,omitempty"`
	Timeout int64  `json:"timeout,omitempty"`
	Grant   int64  `json:"grant,omitempty"`
	Call    int64  `json:"call,omitempty"`
	Node    string `json:"node,omitempty"`
	Seed    uint32 `json:"seed,omitempty"`
	*opening
}

// An opening is the rest of a setup or an open.
type opening struct {
	Addr   string   `json:"addr"`
	Addrs  []string `json:"addrs"`
	Name   string   `json:"name"`
	TTL    int64    `json:"ttl"`
	Worker int      `json:"worker"`
}

// An answer is any line from the adapter but its first.
type answer struct {
	Event string `json:"event"`
	Grant int64  `json:"grant"`

	ID      int64          `json:"id"`
	Result  string         `json:"result"`
	Error   string         `json:"error"`
	Calls   []string       `json:"calls"`
	Token   integer        `json:"token"`
	Session integer        `json:"session"`
	Until   float64        `json:"until"`
	Signals []string       `json:"signals"`
	Frames  []tracer.Frame `json:"frames"`
}

// The results.
const (
	ok      = "ok"
	busy    = "busy"
	notHeld = "not-held"
	failed  = "error"
)

// An integer may be in quotes, since JavaScript's numbers have only 53 bits.
type integer int64

func (n *integer) UnmarshalJSON(data []byte) error {
	return json.Unmarshal(bytes.Trim(data, `"`), (*int64)(n))
}

func parseAnswer(line []byte) (a answer, err error) {
	err = json.Unmarshal(line, &a)
	switch {
	case err != nil:
	case a.Event != "" && a.Event != "lost":
		err = errors.New(`the only event is "lost"`)
	case a.Event == "" && !slices.Contains([]string{ok, busy, notHeld, failed}, a.Result):
		err = errors.New("the result must be ok, busy, not-held or error")
	case a.Until < 0 || a.Until > farthest:
		err = errors.New("until must be in milliseconds since 1970")
	case !within(a.Calls, "renew", "acquire-shared", "reenter"):
		err = errors.New("calls can have only renew, acquire-shared and reenter")
	case !within(a.Signals, "lost", "valid"):
		err = errors.New("signals can have only lost and valid")
	}
	if err != nil {
		return a, nonsense(line, err)
	}
	return a, nil
}

func within(words []string, known ...string) bool {
	return !slices.ContainsFunc(words, func(word string) bool { return !slices.Contains(known, word) })
}

// farthest is the year 2255, in milliseconds. A time in micro- or nanoseconds is past it.
const farthest = 9e12

// wallTime takes milliseconds since 1970, to the microsecond.
func wallTime(millis float64) time.Time { return time.UnixMicro(int64(millis * 1000)) }

func nonsense(line []byte, why error) error {
	const shown = 200
	return fmt.Errorf("it sent a line that is not of the adapter protocol (%w): %s", why, text.Clip(string(line), shown))
}

// maxLine is the most that an adapter may send with no newline.
const maxLine = 1 << 20

var errHungUp = errors.New("it closed descriptor 3")

// A channel is our end of an adapter's descriptor 3. It never waits.
type channel struct {
	socket         *process.Socket
	unsent, unread []byte
	lastID         int64
}

// send queues r, and returns the id that it gave it.
func (c *channel) send(r request) int64 {
	c.lastID++
	r.ID = c.lastID
	line, _ := json.Marshal(r) // it has only numbers and strings
	c.unsent = append(append(c.unsent, line...), '\n')
	return r.ID
}

// flush writes what the socket will take, and reports whether that was anything.
func (c *channel) flush() bool {
	if len(c.unsent) == 0 {
		return false
	}
	n, _ := c.socket.TryWrite(c.unsent) // receive finds out that the adapter has gone
	c.unsent = c.unsent[n:]
	return n > 0
}

// receive reads what has arrived, up to the limit of a line, and returns the lines that are whole and not blank.
func (c *channel) receive() (lines [][]byte, err error) {
	for n := 1; n > 0 && err == nil && len(c.unread) <= maxLine; {
		c.unread = slices.Grow(c.unread, 4<<10)
		n, err = c.socket.TryRead(c.unread[len(c.unread):cap(c.unread)])
		c.unread = c.unread[:len(c.unread)+n]
	}
	end := bytes.LastIndexByte(c.unread, '\n') + 1
	for line := range bytes.Lines(c.unread[:end]) {
		line = bytes.Trim(line, "\uFEFF \t\r\n")
		if len(line) > 0 {
			lines = append(lines, bytes.Clone(line))
		}
	}
	c.unread = slices.Delete(c.unread, 0, end)
	if len(c.unread) > maxLine {
		return lines, nonsense(c.unread, errors.New("it is longer than 1 MiB"))
	}
	if errors.Is(err, io.EOF) {
		return lines, errHungUp
	}
	return lines, err
}
