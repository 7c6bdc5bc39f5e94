package sqltest

import (
	"slices"
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/internal/trace"
	"github.com/locksim/locksim/sim"
)

// NewDecoder returns the decoder of a connection to a server.
func NewDecoder(server sim.Server) trace.Decoder {
	return driver.Handle(server).Driver().(driver.Decoding).NewDecoder()
}

// Decode gives a decoder the turns of a conversation, the client's first, in packets of at most size bytes.
func Decode(d trace.Decoder, size int, turns ...[]byte) (lines []trace.Line) {
	for i, turn := range turns {
		for packet := range slices.Chunk(turn, size) {
			if i%2 == 0 {
				lines = append(lines, d.Requests(packet)...)
			} else {
				lines = append(lines, d.Replies(packet)...)
			}
		}
	}
	return lines
}

// Texts returns each line as "answer: DELETE 1".
func Texts(lines []trace.Line) (texts []string) {
	for _, line := range lines {
		texts = append(texts, string(line.Kind)+": "+line.Text)
	}
	return texts
}

// A Filter is a server's sqlserver.Filter, which reads the same traffic as its decoder.
type Filter interface {
	Request(b []byte, r *driver.Rejection) []byte
	Reply(b []byte) []byte
}

// FuzzDecoder fuzzes four turns that follow a login. No line may lack a kind, and no answer its request.
// A filter, if the server has one, that is not asked to reject must change nothing.
func FuzzDecoder(f *testing.F, server sim.Server, newFilter func() Filter, login ...[]byte) {
	f.Fuzz(func(t *testing.T, size uint8, loggedIn bool, first, second, third, fourth []byte) {
		d := NewDecoder(server)
		var lines []trace.Line
		if loggedIn {
			lines = Decode(d, 1<<10, login...)
		}
		asked := map[int64]bool{}
		for _, line := range append(lines, Decode(d, int(size)+1, first, second, third, fourth)...) {
			require.NotEmpty(t, line.Kind)
			if line.Kind == trace.Answer || line.Kind == trace.Failure {
				require.True(t, asked[line.Exchange], "%+v answers nothing", line)
			}
			asked[line.Exchange] = line.Exchange != 0
		}

		if newFilter == nil {
			return
		}
		passing, rejecting := newFilter(), newFilter()
		rejection := &driver.Rejection{Mode: []string{driver.Busy, driver.Serialization}[size%2], Report: func(string) {}}
		for i, turn := range append(slices.Clone(login), first, second, third, fourth) {
			if i%2 == 0 {
				require.Equal(t, string(turn), string(passing.Request(turn, nil)))
				rejecting.Request(turn, rejection)
			} else {
				require.Equal(t, string(turn), string(passing.Reply(turn)))
				rejecting.Reply(turn)
			}
		}
	})
}
