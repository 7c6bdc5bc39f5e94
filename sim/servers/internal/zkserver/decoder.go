package zkserver

import (
	"encoding/binary"
	"regexp"
	"slices"

	"github.com/locksim/locksim/internal/trace"
)

// NewDecoder implements driver.Decoding.
func (Driver) NewDecoder() trace.Decoder { return &decoder{pending: map[int32][]*request{}} }

// A decoder reads one connection of ZooKeeper's client protocol.
type decoder struct {
	requests, replies framer
	// asked and answered say that the first message of each direction, which opens a session, has passed.
	asked, answered bool
	// inText says that the client sent a four-letter word, which is answered in plain text.
	inText    bool
	session   int64
	exchanges int64
	// pending has the requests that await an answer, by xid and oldest first. All pings have one xid.
	pending map[int32][]*request
}

// firstExchange is that of the request for a session, or of a four-letter word.
const firstExchange = 1

var fourLetterWord = regexp.MustCompile(`^[a-z]{4}`)

// Requests implements trace.Decoder.
func (d *decoder) Requests(packet []byte) []trace.Line {
	if d.inText {
		return nil // the server reads no further
	}
	d.requests.add(packet)
	word := string(fourLetterWord.Find(d.requests.unread))
	if !d.asked && word != "" {
		d.inText = true
		return []trace.Line{{Text: word, Kind: trace.Query, Verb: word, Exchange: firstExchange}}
	}
	return d.requests.lines(func(r *record) trace.Line {
		if d.asked {
			return d.request(r)
		}
		d.asked, d.exchanges = true, firstExchange
		return d.connect(r)
	})
}

// Replies implements trace.Decoder.
func (d *decoder) Replies(packet []byte) []trace.Line {
	if d.inText {
		return []trace.Line{{Text: trace.OneLine(string(packet)), Kind: trace.Answer, Exchange: firstExchange}}
	}
	d.replies.add(packet)
	return d.replies.lines(func(r *record) trace.Line {
		if d.answered {
			return d.reply(r)
		}
		d.answered = true
		return d.connected(r)
	})
}

// A framer cuts one direction into messages, each of which has its length in front.
type framer struct {
	unread []byte
	begun  bool // it has cut a message
	lost   bool // a length made no sense, so no later message can be found
}

// maxMessage is four times what a server accepts.
const maxMessage = 4 << 20

func (f *framer) add(packet []byte) { f.unread = append(f.unread, packet...) }

// lines returns what read makes of each message that is complete.
func (f *framer) lines(read func(*record) trace.Line) (lines []trace.Line) {
	for !f.lost && len(f.unread) >= 4 {
		size := binary.BigEndian.Uint32(f.unread)
		f.lost = size > maxMessage
		if f.lost || len(f.unread) < 4+int(size) {
			break
		}
		message := f.unread[:4+size]
		r := &record{rest: message[4:]}
		line := read(r)
		if r.bad {
			line = f.unreadable(message, line.Exchange)
		}
		lines, f.unread, f.begun = append(lines, line), f.unread[len(message):], true
	}
	if f.lost && len(f.unread) > 0 {
		lines, f.unread = append(lines, trace.UnreadableLine(f.unread)), nil
	}
	return lines
}

// unreadable shows a message that could not be read. A first message ends with its session's password, which is blanked.
func (f *framer) unreadable(message []byte, exchange int64) trace.Line {
	const beforePassword = 4 + 4 + 4 + 8
	if !f.begun && len(message) > beforePassword {
		message = slices.Clone(message)
		clear(message[beforePassword:])
	}
	line := trace.UnreadableLine(message)
	line.Exchange = exchange
	return line
}
