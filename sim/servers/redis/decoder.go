package redis

import (
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/locksim/locksim/internal/trace"
)

// NewDecoder implements driver.Decoding.
func (installed) NewDecoder() trace.Decoder {
	return &decoder{requests: parser{requests: true}, db: "0", channels: map[string]map[string]bool{}}
}

// A decoder reads one connection. Redis answers its requests in order.
type decoder struct {
	requests, replies parser

	db        string // as the latest request left it
	replyMode string // "OFF" or "SKIP" after CLIENT REPLY
	exchanges int64
	waiting   []exchange // the requests that lack an answer, oldest first
	// channels has the subscriptions by the prefix of their command: "", "P" or "S".
	channels map[string]map[string]bool
	pushes   bool // the server has sent a push, so it speaks RESP3
}

// An exchange is a request that is to be answered.
type exchange struct {
	request
	number  int64
	db      string
	answers int // so far
}

func (d *decoder) Requests(packet []byte) (lines []trace.Line) {
	values, garbled := d.requests.feed(packet)
	for _, v := range values {
		if len(v.items) > 0 { // Redis ignores an empty request
			lines = append(lines, d.request(v.words()))
		}
	}
	return withGarbled(lines, garbled)
}

func (d *decoder) Replies(packet []byte) (lines []trace.Line) {
	values, garbled := d.replies.feed(packet)
	for _, v := range values {
		lines = append(lines, d.reply(v))
	}
	if garbled != nil {
		d.waiting = nil // there is no telling how many were answered
	}
	return withGarbled(lines, garbled)
}

func withGarbled(lines []trace.Line, garbled []byte) []trace.Line {
	if garbled == nil {
		return lines
	}
	return append(lines, trace.UnreadableLine(garbled))
}

func (d *decoder) request(words []string) trace.Line {
	r := newRequest(words)
	line := r.line(d.db)
	if strings.ContainsFunc(words[0], func(c rune) bool { return c > unicode.MaxASCII || !unicode.IsPrint(c) }) {
		line = trace.UnreadableLine([]byte(strings.Join(words, " "))) // which Redis answers all the same
	}
	if d.getsAnswer(r) {
		d.exchanges++
		line.Exchange = d.exchanges
		d.waiting = append(d.waiting, exchange{request: r, number: d.exchanges, db: d.db})
	}
	if r.command == "RESET" {
		d.db = "0"
	}
	if r.command == "SELECT" && len(r.args) == 1 {
		if db, err := strconv.Atoi(r.args[0]); err == nil {
			d.db = strconv.Itoa(db)
		}
	}
	return line
}

// getsAnswer reports whether Redis answers the next request, which it does unless CLIENT REPLY says otherwise.
func (d *decoder) getsAnswer(r request) bool {
	mode := ""
	if r.name() == "CLIENT/REPLY" && len(r.args) == 2 {
		mode = strings.ToUpper(r.args[1])
	}
	switch {
	case mode == "ON" || r.command == "RESET":
		d.replyMode = ""
	case d.replyMode == "OFF":
	case mode == "OFF" || mode == "SKIP":
		d.replyMode = mode
	case d.replyMode == "SKIP":
		d.replyMode = ""
		return false
	}
	return d.replyMode == ""
}

func (d *decoder) reply(v value) trace.Line {
	d.pushes = d.pushes || v.kind == '>'
	confirms := len(d.waiting) > 0 && d.waiting[0].confirmedBy(v)
	unasked := v.kind == '>' || d.isMessage(v) || len(d.waiting) == 0
	if unasked && !confirms && !isError(v) {
		return notification(v, d.db)
	}
	line := trace.Line{Kind: trace.Answer, Text: replyText(v)}
	if isError(v) {
		line.Kind = trace.Failure
	}
	if len(d.waiting) == 0 {
		return line
	}
	e := &d.waiting[0]
	e.answers++
	line.Exchange, line.Keys = e.number, entryNames(e.db, listedKeys(e.command, v))
	if e.command == "RESET" {
		clear(d.channels)
		d.pushes = false
	}
	if !confirms || d.noteSubscription(e, v.word(1)) {
		d.waiting = d.waiting[1:]
	}
	return line
}

func isError(v value) bool { return v.kind == '-' || v.kind == '!' }

// isMessage reports whether v is a published message in RESP2, where it looks like a reply.
func (d *decoder) isMessage(v value) bool {
	subscribed := len(d.channels[""])+len(d.channels["P"])+len(d.channels["S"]) > 0
	return subscribed && !d.pushes && slices.Contains([]string{"message", "pmessage", "smessage"}, v.word(0))
}

// confirmedBy reports whether v confirms that e has subscribed to a channel, or unsubscribed from one.
func (e *exchange) confirmedBy(v value) bool {
	return strings.HasSuffix(e.command, "SUBSCRIBE") && len(v.items) == 3 && strings.EqualFold(v.word(0), e.command)
}

// noteSubscription notes one of e's confirmations, and reports whether it was the last. There is one for
// each channel that e names or, if it names none, for each that it leaves.
func (d *decoder) noteSubscription(e *exchange, channel string) (last bool) {
	family, leaves := strings.CutSuffix(strings.TrimSuffix(e.command, "SUBSCRIBE"), "UN")
	if d.channels[family] == nil {
		d.channels[family] = map[string]bool{}
	}
	if leaves {
		delete(d.channels[family], channel)
	} else {
		d.channels[family][channel] = true
	}
	if len(e.args) == 0 {
		return len(d.channels[family]) == 0
	}
	return e.answers == len(e.args)
}
