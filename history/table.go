package history

import (
	"errors"
	"fmt"
	"strings"
	"time"
)

// A table collects a file's operations. It keeps them small and free of pointers
// until their number is known, because a slice of Ops that grew by appending
// would need three times the memory of the result.
type table struct {
	// header is the History without its Ops.
	header History
	// dated says that the times count from 1970.
	dated bool
	// pages holds the rows, of which there are count. A row never moves.
	pages [][]row
	count int
	// strings holds the text of each stringID, and ids finds those that are interned.
	strings []string
	ids     map[string]stringID
	clients map[stringID]struct{}
}

const pageRows = 1024

// A stringID is an index into a table's strings. Zero is the empty string.
type stringID int32

// A row is an Op in a table, and the line that it came from.
type row struct {
	line                            int32
	client, node, kind, lock, grant stringID
	session, outcome, fault         stringID
	text, errorText                 stringID
	shared, renewed                 bool
	// dropped leaves the row out of the history.
	dropped                         bool
	permits                         int32
	call, ret, ttl, until, deadline time.Duration
	sessionTTL                      time.Duration
	token, value                    int64
}

func newTable() *table {
	return &table{strings: []string{""}, ids: map[string]stringID{}, clients: map[stringID]struct{}{}}
}

// intern stores s unless it is interned already. Equal strings get the same id.
func (t *table) intern(s string) stringID {
	if s == "" {
		return 0
	}
	id, ok := t.ids[s]
	if !ok {
		id = t.store(s)
		t.ids[t.strings[id]] = id
	}
	return id
}

// store gives s a new id. It copies s, which would otherwise keep its whole line in memory.
func (t *table) store(s string) stringID {
	t.strings = append(t.strings, strings.Clone(s))
	return stringID(len(t.strings) - 1)
}

// add appends op as the row with the index count.
func (t *table) add(line int, op *Op) error {
	if t.count == maxOps {
		return fmt.Errorf("the file is over the limit of %d operations", maxOps)
	}
	r := t.rowOf(line, op)
	t.clients[r.client] = struct{}{}
	if len(t.clients) > maxClients {
		return fmt.Errorf("the file is over the limit of %d clients", maxClients)
	}
	if t.count%pageRows == 0 {
		t.pages = append(t.pages, make([]row, pageRows))
	}
	*t.row(t.count) = r
	t.count++
	return nil
}

func (t *table) row(i int) *row { return &t.pages[i/pageRows][i%pageRows] }

func (t *table) rowOf(line int, op *Op) row {
	return row{
		line:   int32(line),
		client: t.intern(op.Client), node: t.intern(op.Node), kind: t.intern(string(op.Kind)), lock: t.intern(op.Lock),
		// There are nearly as many grants as lines, so interning them would cost more than it saves.
		grant:   t.store(op.Grant),
		session: t.intern(op.Session), outcome: t.intern(string(op.Outcome)), fault: t.intern(op.Fault),
		text: t.intern(op.Text), errorText: t.intern(op.Error), shared: op.Shared, renewed: op.Renewed,
		call: op.Call, ret: op.Return, ttl: op.TTL, sessionTTL: op.SessionTTL, until: op.Until, deadline: op.Deadline,
		token: op.Token, value: op.Value, permits: int32(op.Permits),
	}
}

func (t *table) opOf(r *row) Op {
	s := t.strings
	return Op{
		Client: s[r.client], Node: s[r.node], Kind: Kind(s[r.kind]), Lock: s[r.lock], Grant: s[r.grant],
		Session: s[r.session], Outcome: Outcome(s[r.outcome]), Fault: s[r.fault],
		Text: s[r.text], Error: s[r.errorText], Shared: r.shared, Renewed: r.renewed,
		Call: r.call, Return: r.ret, TTL: r.ttl, SessionTTL: r.sessionTTL, Until: r.until, Deadline: r.deadline,
		Token: r.token, Value: r.value, Permits: int(r.permits),
	}
}

// history returns the rows as a valid History. It frees the table's memory as it
// goes, so t cannot be used afterwards.
func (t *table) history() (History, error) {
	t.ids = nil
	h := t.header
	h.Ops = make([]Op, 0, t.count)
	lines := make([]int32, 0, t.count)
	for i := range t.count {
		r := t.row(i)
		if !r.dropped {
			h.Ops = append(h.Ops, t.opOf(r))
			lines = append(lines, r.line)
		}
	}
	t.pages = nil
	if len(h.Ops) == 0 {
		return History{}, errors.New("the file has no operations")
	}
	if t.dated {
		h.rebase()
	}
	if i, err := validate(h.Ops); err != nil {
		return History{}, atLine(int(lines[i]), err)
	}
	return h, nil
}

// rebase makes times since 1970 count from Origin. If there is no Origin, the first call becomes it.
func (h *History) rebase() {
	if h.Origin.IsZero() {
		first := Never
		for i := range h.Ops {
			first = min(first, h.Ops[i].Call)
		}
		h.Origin = time.Unix(0, int64(first)).UTC()
	}
	origin := time.Duration(h.Origin.UnixNano())
	for i := range h.Ops {
		op := &h.Ops[i]
		op.Call -= origin
		if op.Return != Never {
			op.Return -= origin
		}
		op.Until = rebaseBound(op.Until, origin)
		op.Deadline = rebaseBound(op.Deadline, origin)
	}
}

// rebaseBound makes an until or a deadline count from origin. Zero means that there
// is none, so a bound at the origin itself is put a nanosecond before it.
func rebaseBound(bound, origin time.Duration) time.Duration {
	switch bound {
	case 0, Never:
		return bound
	case origin:
		return -1
	}
	return bound - origin
}
