package zkserver

import (
	"time"
)

// A command goes to the launcher as its kind, the monotonic and wall clocks in
// milliseconds, a member's index, a connection's id, and data with its length in
// front. Except for doRead, the server first does what the clock has made due.
type command struct {
	kind   byte
	member int
	conn   int64
	data   []byte
}

// The kinds of command.
const (
	doTick    = 'T'
	doBegin   = 'B' // start again, empty
	doKill    = 'K'
	doStart   = 'S' // start with what was persisted
	doIsolate = 'I'
	doRejoin  = 'i'
	doFreeze  = 'F'
	doThaw    = 'f'
	doOpen    = 'O'
	doSend    = 'D'
	doReject  = 'J' // like doSend, and the requests are throttled
	doClose   = 'C'

	doOpenAsSuperuser = 'o'
	doRead            = 'R' // report the trees and the leader, and let no server run
)

// An event comes back as its kind, a number, and data with its length in front.
type event struct {
	kind   byte
	number int64
	data   []byte
}

// The kinds of event, and what their numbers are.
const (
	sessionEnded = 'E' // a session's id
	sent         = 'D' // a connection's id
	closed       = 'C' // a connection's id
	rejected     = 'J' // the id of a connection that has had a request throttled
	tree         = 'N' // a member whose nodes have changed since the last doRead; its data is each node's path, data and session
	leads        = 'L' // the member that has the say, or noLeader
	quiet        = '.' // the monotonic clock at the next timer, or 0 for none; it ends an answer, and its data is the roles
)

const noLeader = -1

// An answer is all that came of a command.
type answer struct {
	events []event
	next   time.Duration // the elapsed time of the next timer; negative if there is none
	roles  string        // a letter for each member: L leads or serves alone, F follows, and - does not serve
}
