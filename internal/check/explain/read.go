package explain

import (
	"slices"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/holds"
)

// wrongRead tells of a read of a value that the resource cannot have had. newer,
// if not None, shows that the value had been replaced.
func (t *teller) wrongRead(i, newer int) {
	read := t.cite(i)
	t.From, t.To = read.Call, read.Return
	saw := who(read) + " read " + value(read) + " at " + t.at(read.Return)
	write := t.writer(read)
	if newer == holds.None {
		newer = t.lastWriteBefore(read)
	}
	switch {
	case write == holds.None && read.Value != 0:
		t.say(saw, ", a value that nobody wrote")
	case write != holds.None && t.Ops[write].Outcome == history.No:
		t.say(whose(t.cite(write)), " write of ", value(&t.Ops[write]), " at ", t.at(t.Ops[write].Call), " was rejected")
		t.say("Yet ", saw)
		t.blame(write)
	case write != holds.None && t.Ops[write].Call > read.Return:
		t.say(saw, ", before ", who(t.cite(write)), " wrote it at ", t.at(t.Ops[write].Call))
	case newer != holds.None:
		t.staleRead(i, write, newer)
	default:
		t.say(saw, ", which no order of the writes around it explains")
	}
	t.blame(i)
}

func (t *teller) staleRead(i, write, newer int) {
	read, op := &t.Ops[i], t.cite(newer)
	if write != holds.None {
		t.say(who(t.cite(write)), " wrote ", value(&t.Ops[write]), " at ", t.at(t.Ops[write].Call))
	}
	verb := " wrote "
	if op.Kind == history.Read {
		verb = " read "
	}
	t.From = min(t.Landed(newer), read.Call)
	t.say(who(op), verb, value(op), " by ", t.at(t.From))
	if fault := t.faults(op.Call, read.Return); fault != holds.None {
		t.blame(fault)
	}
	t.say("Yet at ", t.at(read.Return), " ", who(read), " read the older value ", value(read), ", so the newer one was lost or hidden")
}

// writer returns the write of the value that read saw, preferring one that was
// not rejected, and then the last to be called before the read returned.
func (t *teller) writer(read *history.Op) int {
	found := holds.None
	for _, a := range t.Accesses {
		if op := &t.Ops[a.Op]; op.Kind == history.Write && op.Value == read.Value && (found == holds.None || op.Call <= read.Return) {
			found = a.Op
		}
	}
	if found != holds.None || read.Value == 0 {
		return found
	}
	return slices.IndexFunc(t.Ops, func(op history.Op) bool {
		return op.Kind == history.Write && op.Lock == read.Lock && op.Value == read.Value
	})
}

func (t *teller) lastWriteBefore(read *history.Op) int {
	for _, a := range slices.Backward(t.Accesses) {
		if op := &t.Ops[a.Op]; op.Kind == history.Write && holds.End(op) < read.Call && op.Value != read.Value {
			return a.Op
		}
	}
	return holds.None
}
