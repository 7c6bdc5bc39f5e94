package tracer

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/internal/engine/network"
	"github.com/locksim/locksim/internal/trace"
)

// An indexDecoder takes a packet's first byte for an index into the rest.
type indexDecoder struct{ trace.Decoder }

func (indexDecoder) Requests(packet []byte) []trace.Line {
	return []trace.Line{{Kind: trace.Query, Text: string(packet[packet[0]:])}}
}

func TestADecoderThatPanicsLeavesItsConnectionUnreadable(t *testing.T) {
	s := &Stream{decoder: indexDecoder{}}
	var texts []string
	for _, data := range []string{"\x01GET", "\xff\x1b[2J", "\x01GET"} {
		texts = append(texts, s.Read(&network.Message{Data: []byte(data)})[0].Text)
	}
	assert.Equal(t, []string{"GET", `(5 unreadable bytes) "\xff\x1b[2J"`, `(4 unreadable bytes) "\x01GET"`}, texts)
}
