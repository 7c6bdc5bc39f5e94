package history

import (
	"bufio"
	"encoding/json"
	"io"
	"slices"
	"time"
)

// version is the newest version of the file format.
const version = 3

// leastVersion is the oldest version of the format that can hold h, so that as many readers as possible can open it.
func (h History) leastVersion() int {
	if slices.ContainsFunc(h.Ops, func(op Op) bool { return op.Permits != 0 }) {
		return 3
	}
	if slices.ContainsFunc(h.Ops, func(op Op) bool { return op.Kind == Check || op.Renewed || op.SessionTTL != 0 }) {
		return 2
	}
	return 1
}

type headerLine struct {
	Version  int       `json:"version"`
	Protocol string    `json:"protocol,omitempty"`
	Damage   string    `json:"damage,omitempty"`
	Origin   time.Time `json:"origin,omitzero"`
	Unit     string    `json:"unit,omitempty"`
}

type opLine struct {
	Client     string         `json:"client,omitempty"`
	Node       string         `json:"node,omitempty"`
	Op         Kind           `json:"op"`
	Fault      string         `json:"fault,omitempty"`
	Lock       string         `json:"lock,omitempty"`
	Grant      string         `json:"grant,omitempty"`
	Session    string         `json:"session,omitempty"`
	Call       time.Duration  `json:"call"`
	Return     *time.Duration `json:"return,omitempty"`
	Outcome    Outcome        `json:"outcome,omitempty"`
	Mode       string         `json:"mode,omitempty"`
	Permits    int            `json:"permits,omitempty"`
	Renewed    bool           `json:"renewed,omitempty"`
	TTL        time.Duration  `json:"ttl,omitempty"`
	SessionTTL time.Duration  `json:"session_ttl,omitempty"`
	Until      time.Duration  `json:"until,omitempty"`
	Deadline   time.Duration  `json:"deadline,omitempty"`
	Token      int64          `json:"token,omitempty"`
	Value      *int64         `json:"value,omitempty"`
	Text       string         `json:"text,omitempty"`
	Error      string         `json:"error,omitempty"`
}

// Encode writes h as JSON Lines: a header, then one line for each operation,
// in the order of Ops. It leaves Assumed out.
func Encode(w io.Writer, h History) error {
	buf := bufio.NewWriter(w)
	enc := json.NewEncoder(buf)
	enc.SetEscapeHTML(false)
	header := headerLine{h.leastVersion(), h.Protocol, h.Damage, h.Origin.UTC(), h.unitToDeclare().symbol}
	if err := enc.Encode(header); err != nil {
		return err
	}
	for i := range h.Ops {
		if err := enc.Encode(lineOf(&h.Ops[i])); err != nil {
			return err
		}
	}
	return buf.Flush()
}

// unitToDeclare returns nanoseconds if Decode would refuse h's plain numbers, or take
// them for another unit. Otherwise the header needs no unit, and it returns noUnit.
func (h History) unitToDeclare() unit {
	var s numberStats
	s.addHeader(h.Protocol != "" || !h.Origin.IsZero())
	for i := range h.Ops {
		s.addOp(i+2, &h.Ops[i]) // line 1 is the header
	}
	// inferUnit sees only the start of a file, and never infers whole seconds.
	first := s.all.first.n
	mayBeInferred := milliseconds.isDate(first) || microseconds.isDate(first)
	if mayBeInferred || s.checkNanoseconds() != nil {
		return nanoseconds
	}
	return noUnit
}

func lineOf(op *Op) opLine {
	l := opLine{
		Client: op.Client, Node: op.Node, Op: op.Kind, Fault: op.Fault, Lock: op.Lock, Grant: op.Grant,
		Session: op.Session, Call: op.Call, Outcome: op.Outcome, TTL: op.TTL, Until: op.Until, Permits: op.Permits,
		SessionTTL: op.SessionTTL, Renewed: op.Renewed, Deadline: op.Deadline, Token: op.Token, Text: op.Text, Error: op.Error,
	}
	if op.Return != Never {
		l.Return = &op.Return
	}
	if op.Shared {
		l.Mode = "shared"
	}
	if op.Value != 0 || op.Kind == Read || op.Kind == Write {
		l.Value = &op.Value
	}
	return l
}
