package zkserver

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/go-zookeeper/zk"

	"github.com/locksim/locksim/internal/trace"
)

// connected reads a connection's first reply.
func (d *decoder) connected(r *record) trace.Line {
	r.int() // the protocol's version
	timeout := time.Duration(r.int()) * time.Millisecond
	d.session = r.long()
	if d.session == 0 {
		return trace.Line{Text: "SessionExpired", Kind: trace.Failure, Exchange: firstExchange}
	}
	text := fmt.Sprintf("%s, timeout %v", sessionName(d.session), timeout)
	return trace.Line{Text: text, Kind: trace.Answer, Exchange: firstExchange}
}

// reply reads any later reply, or a watch's event.
func (d *decoder) reply(r *record) trace.Line {
	xid := r.int()
	r.long() // the server's last zxid
	code := r.int()
	if xid == eventXid {
		return watchEvent(r)
	}
	waiting := d.pending[xid]
	if len(waiting) == 0 {
		r.fail()
		return trace.Line{}
	}
	q := waiting[0]
	d.pending[xid] = waiting[1:]
	if len(waiting) == 1 {
		delete(d.pending, xid)
	}
	if code != 0 {
		return trace.Line{Text: errorName(code), Kind: trace.Failure, Exchange: q.Exchange}
	}
	a := result{Line: trace.Line{Kind: trace.Answer, Exchange: q.Exchange}}
	if q.op == opMulti || q.op == opMultiRead {
		a.Text = a.readParts(r, q)
	} else {
		a.Text = a.read(r, q.op, q.path)
	}
	return a.Line
}

func watchEvent(r *record) trace.Line {
	kind := r.int()
	r.int() // the session's state
	path := r.string()
	name := cmp.Or(eventNames[zk.EventType(kind)], fmt.Sprint("event ", kind))
	return trace.Line{Text: name + " " + trace.Word(path), Kind: trace.Notification, Keys: []string{path}}
}

// A result is the line of an answer that is being read.
type result struct {
	trace.Line
	keyBytes int
}

// maxKeyBytes bounds the keys of one answer. Each child's repeats its parent's path, so they can be far longer than the message.
const maxKeyBytes = 4 * maxMessage

// read returns the text of what an operation on path gave, and adds the keys that it names.
func (a *result) read(r *record, op int32, path string) string {
	switch op {
	case opCreate, opCreate2, opCreateContainer, opCreateTTL:
		created := r.string()
		a.Keys = append(a.Keys, created)
		if op != opCreate {
			r.stat()
		}
		return trace.Word(created)
	case opExists, opSetData:
		return "ok " + r.stat()
	case opGetData:
		return trace.Word(r.string()) + " " + r.stat()
	case opGetChildren, opGetChildren2:
		return a.readListing(r, strings.TrimSuffix(path, "/")+"/")
	case opGetEphemerals:
		return a.readListing(r, "")
	case opGetAllChildrenNumber:
		return fmt.Sprint(r.int())
	}
	return "ok"
}

// readListing sorts the names, as ZooKeeper's shell does. The server sends them in no order.
func (a *result) readListing(r *record, parent string) string {
	names := r.strings()
	slices.Sort(names)
	for _, name := range names {
		a.keyBytes += len(parent) + len(name)
		if a.keyBytes <= maxKeyBytes {
			a.Keys = append(a.Keys, parent+name)
		}
	}
	return listOf(names)
}

// readParts reads the answer to a multi. One that fails has an error for every part: none for
// those that were undone, then the failure, and RuntimeInconsistency for those that were not tried.
func (a *result) readParts(r *record, q *request) string {
	var texts []string
	for op, more := r.multiHeader(); more; op, more = r.multiHeader() {
		if len(texts) == len(q.parts) {
			r.fail()
			break
		}
		part := q.parts[len(texts)]
		if op != opError {
			texts = append(texts, a.read(r, op, part.path))
			continue
		}
		code := r.int()
		if code != 0 && q.op == opMulti {
			a.Kind = trace.Failure
			return errorName(code) + " at " + part.Text
		}
		texts = append(texts, errorName(code))
	}
	return "[" + strings.Join(texts, "; ") + "]"
}

func listOf(names []string) string {
	words := make([]string, len(names))
	for i, name := range names {
		words[i] = trace.Word(name)
	}
	return "[" + strings.Join(words, ", ") + "]"
}
