package engine

import (
	"fmt"
	"strings"

	"github.com/locksim/locksim/internal/trace"
)

// NewDecoder implements driver.Decoding.
func (*store) NewDecoder() trace.Decoder { return &storeDecoder{} }

// A storeDecoder reads the built-in resource's lines, of which each packet has one.
type storeDecoder struct{ exchange int64 }

func (d *storeDecoder) Requests(packet []byte) []trace.Line {
	r, err := parseStoreRequest(packet)
	if err != nil {
		return []trace.Line{trace.UnreadableLine(packet)}
	}
	d.exchange++
	line := trace.Line{Kind: trace.Query, Verb: r.verb, Text: r.verb + " " + trace.Word(r.lock), Exchange: d.exchange}
	if r.verb == "write" {
		line.Kind = trace.Command
		line.Text += fmt.Sprintf(" = %d, having read %d", r.value, r.seen)
	}
	if r.token != 0 {
		line.Text += fmt.Sprint(", token ", r.token)
	}
	return []trace.Line{line}
}

func (d *storeDecoder) Replies(packet []byte) []trace.Line {
	value, stored := strings.CutPrefix(string(packet), "stored ")
	if !stored {
		return []trace.Line{{Kind: trace.Failure, Text: "rejected as stale", Exchange: d.exchange}}
	}
	return []trace.Line{{Kind: trace.Answer, Text: value, Exchange: d.exchange}}
}
