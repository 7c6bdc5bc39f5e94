package zkserver

import (
	"fmt"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/locksim/locksim/internal/trace"
)

// A request is a line, and what is needed to read its answer.
type request struct {
	trace.Line
	op    int32
	path  string
	parts []*request // of a multi
}

// connect reads a connection's first request.
func (d *decoder) connect(r *record) trace.Line {
	r.take(4 + 8) // the protocol's version, and the last zxid that the client saw
	timeout := time.Duration(r.int()) * time.Millisecond
	d.session = r.long()
	r.string() // the password
	session := "new session"
	if d.session != 0 {
		session = sessionName(d.session)
	}
	text := fmt.Sprintf("connect %s, timeout %v", session, timeout)
	return trace.Line{Text: text, Kind: trace.Handshake, Verb: "connect", Exchange: firstExchange}
}

// request reads any later request.
func (d *decoder) request(r *record) trace.Line {
	xid := r.int()
	q := newRequest(r.int())
	switch q.op {
	case opMulti, opMultiRead:
		q.readParts(r)
	case opCloseSession:
		if d.session != 0 {
			q.Keys = []string{sessionName(d.session)}
			q.Text += strings.TrimPrefix(q.Keys[0], "session")
		}
	default:
		q.readArguments(r)
	}
	d.exchanges++
	q.Exchange = d.exchanges
	d.pending[xid] = append(d.pending[xid], q)
	return q.Line
}

func newRequest(op int32) *request {
	o := operations[op]
	return &request{op: op, Line: trace.Line{Text: o.verb, Kind: o.kind, Verb: o.verb, OnlyPuts: o.verb == "create" || op == opSetData}}
}

func (q *request) readParts(r *record) {
	var texts []string
	for op, more := r.multiHeader(); more; op, more = r.multiHeader() {
		part := newRequest(op)
		part.readArguments(r)
		q.parts, q.Keys, texts = append(q.parts, part), append(q.Keys, part.Keys...), append(texts, part.Text)
	}
	q.Text += " [" + strings.Join(texts, "; ") + "]"
}

func (q *request) readArguments(r *record) {
	switch q.op {
	case opPing, opWhoAmI, opSASL, opReconfig:
	case opAuth:
		// This is never unreadable, since that would show the credentials which follow the scheme.
		head := *r
		head.int()
		q.Text += " " + trace.Word(head.string())
	case opCreate, opCreate2, opCreateContainer, opCreateTTL:
		q.readCreate(r)
	case opDelete, opCheck:
		q.readPath(r)
		q.readVersion(r)
	case opSetData:
		q.readPath(r)
		q.Text += " " + trace.Word(r.string())
		q.readVersion(r)
	case opExists, opGetData, opGetChildren, opGetChildren2:
		q.readPath(r)
		if r.bool() {
			q.Text += " watch"
		}
	case opAddWatch:
		q.readPath(r)
		if r.int() == 1 {
			q.Text += " recursive"
		}
	case opGetACL, opSetACL, opSync, opCheckWatches, opRemoveWatches, opGetEphemerals, opGetAllChildrenNumber:
		q.readPath(r)
	case opSetWatches:
		q.readWatches(r, "data", "exists", "children")
	case opSetWatches2:
		q.readWatches(r, "data", "exists", "children", "persistent", "recursive")
	default:
		r.fail()
	}
}

func (q *request) readPath(r *record) {
	q.path = r.string()
	q.Keys = []string{q.path}
	q.Text += " " + trace.Word(q.path)
}

func (q *request) readVersion(r *record) {
	version := r.int()
	if version != anyVersion {
		q.Text += fmt.Sprint(" version ", version)
	}
}

func (q *request) readCreate(r *record) {
	q.readPath(r)
	data := r.string()
	if data != "" {
		q.Text += " " + trace.Word(data)
	}
	r.skipACL()
	mode := r.int()
	words, known := createModes[mode]
	if !known {
		words = fmt.Sprint(" mode ", mode)
	}
	q.Text += words
	if mode == zk.FlagSequence || mode == zk.FlagEphemeralSequential || mode == zk.FlagPersistentSequentialWithTTL {
		q.Keys[0] += trace.Prefix
	}
	if q.op == opCreateTTL {
		q.Text += fmt.Sprint(" ttl ", time.Duration(r.long())*time.Millisecond)
	}
}

// readWatches reads the watches that a client sets again on a new connection, in one list for each kind.
func (q *request) readWatches(r *record, kinds ...string) {
	r.long() // the last zxid that the client saw
	for _, kind := range kinds {
		paths := r.strings()
		if len(paths) > 0 {
			q.Text += " " + kind + " " + listOf(paths)
			q.Keys = append(q.Keys, paths...)
		}
	}
}
