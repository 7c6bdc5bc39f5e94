package systematic

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/internal/engine/survey"
	"github.com/locksim/locksim/internal/trace"
)

func TestAResultKeepsWhatTheServerSaidAndDropsItsValues(t *testing.T) {
	sh := shaper{names: []string{"A", "lock"}}
	for text, want := range map[string]string{
		"OK":                          "OK",
		"(nil)":                       "nil",
		"(integer) 0":                 "integer 0",
		"(integer) 29871":             "integer #",
		"UPDATE 0":                    "UPDATE 0",
		"failed, revision 7":          "failed revision",
		"A":                           "#",
		"5805e4ee13181f03":            "#",
		"kQzWmHpLxTbNvRyCdFgJsA":      "#",
		"ok []":                       "ok []",
		"ok [lock-0000001, lock-002]": "ok […]",
	} {
		assert.Equal(t, want, sh.result(trace.Line{Kind: trace.Answer, Text: text}), text)
	}
	assert.Equal(t, "no answer", sh.result(trace.Line{}))
}

func set(node, owner, answer string) survey.Step {
	return survey.Step{
		Kind: survey.Request, Node: node, Call: "Acquire",
		Line:   trace.Line{Kind: trace.Command, Verb: "SET", Text: "SET lock " + owner + " NX", Exchange: 1},
		Answer: trace.Line{Kind: trace.Answer, Text: answer},
	}
}

func TestASignatureIsTheOrderOfCommandsAndResults(t *testing.T) {
	signature := func(steps ...survey.Step) uint64 {
		sum, _ := shaper{}.behaviour(steps)
		return sum
	}
	wins, loses := set("A", "owner-0001", "OK"), set("B", "owner-0002", "(nil)")
	usual := signature(wins, loses)
	assert.Equal(t, usual, signature(set("A", "owner-0007", "OK"), loses), "another id")
	assert.Equal(t, usual, signature(wins, loses, loses, loses), "more polls")
	assert.NotEqual(t, usual, signature(loses, wins), "another order")
	assert.NotEqual(t, usual, signature(wins, set("B", "owner-0002", "OK")), "another result")
	assert.NotEqual(t, usual, signature(wins, set("B", "owner-0001", "(nil)")), "one id on two nodes")
}
