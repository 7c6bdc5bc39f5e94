package svg

import (
	"encoding/xml"
	"slices"
	"testing"
	"time"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/internal/report/timeline"
)

type element struct {
	XMLName xml.Name
	Class   string `xml:"class,attr"`
	X       int    `xml:"x,attr"`
	Width   int    `xml:"width,attr"`
	Text    string `xml:",chardata"`
}

// stalePause draws a holder that is paused past its lease, and whose write then has the given outcome.
func stalePause(t *testing.T, stale string, outcome history.Outcome) []element {
	t.Helper()
	op := func(client string, kind history.Kind, second time.Duration, value int64) history.Op {
		at := second * time.Second
		return history.Op{
			Client: client, Grant: client, Kind: kind, Call: at, Return: at + 1,
			Outcome: history.OK, Value: value, TTL: 30 * time.Second,
		}
	}
	late := op(stale, history.Write, 48, 2)
	late.Outcome = outcome
	ops := []history.Op{
		op(stale, history.Acquire, 0, 0), op(stale, history.Read, 1, 0), late, op(stale, history.Release, 50, 0),
		{Client: stale, Kind: history.Fault, Fault: history.FaultPause, Text: stale, Call: 2 * time.Second, Return: 47 * time.Second},
		op("B", history.Acquire, 35, 0), op("B", history.Read, 36, 0), op("B", history.Write, 39, 1), op("B", history.Release, 40, 0),
	}
	picture := Draw(Picture{
		Title: stale, Subtitle: stale, Description: stale,
		Chart: timeline.New(history.History{Ops: ops}, ""), Window: timeline.Span{To: 50 * time.Second},
	})
	var document struct {
		Elements []element `xml:",any"`
	}
	require.NoError(t, xml.Unmarshal(picture, &document))
	return document.Elements
}

func has(elements []element, class string) bool {
	return slices.ContainsFunc(elements, func(e element) bool { return e.Class == class })
}

func TestBarsSitAtTheirTimes(t *testing.T) {
	elements := stalePause(t, "A", history.OK)
	spans := map[string][]float64{"belief": {0, 50}, "lease": {0, 30}, "stale": {30, 50}, "fault": {2, 47}, "overlap": {35, 40}}
	for class, want := range spans {
		bar := elements[slices.IndexFunc(elements, func(e element) bool { return e.Class == class })]
		second := func(x int) float64 { return float64(x-left) / (right - left) * 50 }
		drawn := []float64{second(bar.X), second(bar.X + bar.Width)}
		assert.InDeltaSlice(t, want, drawn, 0.1, class)
	}
}

func TestAWriteIsMarkedAsALossOrAsRejected(t *testing.T) {
	accepted, rejected := stalePause(t, "A", history.OK), stalePause(t, "A", history.No)
	assert.Equal(t, []bool{true, false}, []bool{has(accepted, "loss"), has(accepted, "rejected")})
	assert.Equal(t, []bool{false, true}, []bool{has(rejected, "loss"), has(rejected, "rejected")})
}

func TestNamesStayText(t *testing.T) {
	const name = `</text><img src=x onerror="alert(1)">&`
	elements := stalePause(t, name+"\x00", history.OK)
	for _, e := range elements {
		assert.Contains(t, []string{"title", "desc", "style", "pattern", "rect", "path", "text"}, e.XMLName.Local)
	}
	isLabel := func(e element) bool { return e.XMLName.Local == "text" && e.Text == name+"\uFFFD" }
	assert.True(t, slices.ContainsFunc(elements, isLabel))
}

func TestLabelsThatWouldCollideTakeAnotherRow(t *testing.T) {
	var s rowPacker
	assert.Equal(t, []int{0, 1, 0, 2}, []int{s.place(0, 100), s.place(50, 150), s.place(110, 200), s.place(90, 120)})
}
