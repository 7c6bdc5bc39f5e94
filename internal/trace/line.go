package trace

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/locksim/locksim/internal/text"
)

// A Line is what a decoder makes of one message.
type Line struct {
	// Text is one line that an operator of the server would recognise: "SET lock a1f3 NX PX 30000", or "OK".
	Text string `json:"Text"`
	Kind Kind   `json:"Kind,omitempty"`
	// Verb names a request's command in one word, such as DEL, Txn, create or pg_advisory_unlock. It is part of
	// a finding's id, so it is the same for each form of one command (EVAL and EVALSHA), and has none of its arguments.
	Verb string `json:"Verb,omitempty"`
	// Keys has the Name, or the Session, of each entry that the message names, a listing's included.
	// A key that ends in [Prefix] names every entry whose name begins with the rest. A trace keeps [MaxKeys] of them.
	Keys []string `json:"-"`
	// OnlyPuts marks a Command that can remove no entry. It matters on a server that works on several requests at once.
	OnlyPuts bool `json:"-"`
	// Waits marks a Command on which the server may work for any length of time, and which it undoes, with no answer, if its caller goes.
	Waits bool `json:"-"`
	// EndsWatch marks the server's word that it has cancelled a watch which its client still wanted.
	EndsWatch bool `json:"-"`
	// TimedOut marks a Failure by which the server only stopped waiting: the request may yet take effect.
	TimedOut bool `json:"-"`
	// Exchange is the same for a request and its answers, and for no other request on their
	// connection. It is zero for a message that expects no answer, or is none.
	Exchange int64 `json:"-"`
	// Revision is for an answer from a server that numbers its writes. It is the number of its
	// request's write, or None if the request changed nothing. Zero says nothing.
	Revision int64 `json:"-"`
}

// A Kind is a kind of message.
type Kind string

// The kinds.
const (
	Query     Kind = "query"     // a request that changes nothing
	Command   Kind = "command"   // a request that may change an entry
	Commit    Kind = "commit"    // a request that ends a transaction, either way
	Heartbeat Kind = "heartbeat" // a request that only keeps a session or a lease alive
	Handshake Kind = "handshake" // a request that only sets a connection or a statement up

	Answer       Kind = "answer"
	Failure      Kind = "failure"      // an answer that is an error
	Notification Kind = "notification" // from the server, and no answer: a watch's event, say

	Close      Kind = "close"      // the end of a connection
	Unreadable Kind = "unreadable" // bytes that the decoder could not read
)

// Prefix ends a key that stands for many.
const Prefix = "\x00*"

// Names reports whether l names an entry, by its name or by its session.
func (l *Line) Names(e *Entry) bool {
	for _, key := range l.Keys {
		start, isPrefix := strings.CutSuffix(key, Prefix)
		within := isPrefix && strings.HasPrefix(e.Name, start)
		if within || key == e.Name || key == e.Session {
			return key != ""
		}
	}
	return false
}

// A Decoder reads the two directions of one connection. It is given every packet, in the order of
// their writing, after the case has ended. A packet may hold several messages or part of one, so
// each method returns those that the packet completes. It leaves out what means nothing to an
// operator, such as HTTP/2's flow control. For bytes that it cannot read it returns [UnreadableLine].
type Decoder interface {
	Requests(packet []byte) []Line
	Replies(packet []byte) []Line
}

// MaxText is the most characters of a Line's Text that a trace keeps, and MaxWord the most of one value in it.
const (
	MaxText = 600
	MaxWord = 120
)

// MaxKeys bounds what a trace keeps of a listing, which a lock may ask for thousands of times as it grows.
const MaxKeys = 100

// UnreadableLine shows bytes that a decoder could not read.
func UnreadableLine(b []byte) Line {
	const shown = 40
	return Line{Kind: Unreadable, Text: fmt.Sprintf("(%d unreadable bytes) %q", len(b), b[:min(len(b), shown)])}
}

// Word writes a key or a value as one word of a line: as it is if it is plain, and otherwise quoted.
func Word(value string) string {
	special := func(r rune) bool { return r == ' ' || r == '"' || !unicode.IsPrint(r) }
	plain := value != "" && utf8.ValidString(value) && !strings.ContainsFunc(value, special)
	short := text.Shorten(value, MaxWord)
	if plain {
		return short
	}
	return strconv.Quote(short)
}

// OneLine joins the lines of a script or a statement.
func OneLine(source string) string { return strings.Join(strings.Fields(source), " ") }

// Begins reports whether a request opens a transaction.
func (l *Line) Begins() bool { return l.Verb == "BEGIN" || l.Verb == "START" }

// RollsBack reports whether a request ends a transaction and undoes it.
func (l *Line) RollsBack() bool { return l.Verb == "ROLLBACK" || l.Verb == "ABORT" }
