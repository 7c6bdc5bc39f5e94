package systematic

import (
	"testing"
	"time"

	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/internal/engine/survey"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/trace"
)

func TestAWaitersLookIsNotTakenForTheWinners(t *testing.T) {
	from := survey.Visit{Anchor: schedule.AtAcquire, Round: 1, Number: 1}
	ask := func(node, verb string) survey.Step {
		return survey.Step{Kind: survey.Request, Node: node, From: from, Call: "Acquire", Line: trace.Line{Kind: trace.Query, Verb: verb}}
	}
	steps := []survey.Step{ask("A", "list"), {Kind: survey.Return, Node: "A", From: from}, ask("B", "list"), ask("B", "watch")}
	var classes []string
	for _, p := range findPoints(steps, shaper{}, 1, time.Minute) {
		classes = append(classes, p.Trigger.Client+" "+p.Class)
	}
	assert.Equal(t, []string{
		"A Acquire: list/1 after nothing, last", "B Acquire: list/1 after nothing", "B Acquire: watch/1 after list/1",
	}, classes)
}
