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
	// header is the History but for its Ops.
	header History
	// dated says that the times count from 1970.
	dated   bool
	pages   [][]row
	count   int
	strings   []string
	ids     map[string]int32
	clients map[int32]struct{}
}

const pageRows = 1024

type row struct {
	line                                                                   int32
	client, node, kind, lock, grant, session, outcome, fault, text, errMsg int32
	shared, dropped                                                        bool
	call, ret, ttl, until, deadline                                        time.Duration
	token, value                                                           int64
}

func newTable() *table {
	return &table{strings: []string{""}, ids: map[string]int32{}, clients: map[int32]struct{}{}}
}

// intern copies name once, so that it does not keep its whole line alive.
func (t *table) intern(name string) int32 {
	if name == "" {
		return 0
	}
	id, ok := t.ids[name]
	if !ok {
		id = t.store(name)
		t.ids[t.strings[id]] = id
	}
	return id
}

// store is id without the look-up, which costs more than it saves for a grant:
// there are nearly as many of those as lines.
func (t *table) store(name string) int32 {
	t.strings = append(t.strings, strings.Clone(name))
	return int32(len(t.strings) - 1)
}

func (t *table) add(line int, op *Op) error {
	if t.count == maxOps {
		return fmt.Errorf("the file is over the limit of %d operations", maxOps)
	}
	r := row{
		int32(line), t.intern(op.Client), t.intern(op.Node), t.intern(string(op.Kind)), t.intern(op.Lock), t.store(op.Grant), t.intern(op.Session),
		t.intern(string(op.Outcome)), t.intern(op.Fault), t.intern(op.Text), t.intern(op.Error),
		op.Shared, false, op.Call, op.Return, op.TTL, op.Until, op.Deadline, op.Token, op.Value,
	}
	if t.clients[r.client] = struct{}{}; len(t.clients) > maxClients {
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

func (t *table) history() (History, error) {
	h, name := t.header, t.strings
	t.ids = nil
	h.Ops = make([]Op, 0, t.count)
	lines := make([]int32, 0, t.count)
	for i := range t.count {
		r := t.row(i)
		if r.dropped {
			continue
		}
		lines = append(lines, r.line)
		h.Ops = append(h.Ops, Op{
			Client: name[r.client], Node: name[r.node], Kind: Kind(name[r.kind]), Lock: name[r.lock], Grant: name[r.grant],
			Session: name[r.session], Outcome: Outcome(name[r.outcome]), Fault: name[r.fault], Text: name[r.text], Error: name[r.errMsg],
			Shared: r.shared, Call: r.call, Return: r.ret, TTL: r.ttl, Until: r.until, Deadline: r.deadline, Token: r.token, Value: r.value,
		})
	}
	if len(h.Ops) == 0 {
		return History{}, errors.New("the file has no operations")
	}
	t.pages = nil
	if t.dated {
		h.rebase()
	}
	if i, err := validate(h.Ops); err != nil {
		return History{}, atLine(int(lines[i]), err)
	}
	return h, nil
}

// rebase makes times since 1970 count from Origin, or else from the first call.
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
		op.Until, op.Deadline = rebased(op.Until, origin), rebased(op.Deadline, origin)
	}
}

// rebased moves an optional time, for which zero means none.
func rebased(t, origin time.Duration) time.Duration {
	switch t {
	case 0, Never:
		return t
	case origin:
		return -1
	}
	return t - origin
}
