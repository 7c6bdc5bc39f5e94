package model_test

import (
	"fmt"
	"time"

	"github.com/anishathalye/porcupine"

	"github.com/locksim/locksim/history"
	"github.com/locksim/locksim/model"
)

// B is let in after A's lease has run out, while A still believes in it.
func ExampleLease() {
	const s = time.Second
	h := history.History{Ops: []history.Op{
		{Client: "A", Kind: history.Acquire, Grant: "1", Call: 0, Return: 1 * s, Outcome: history.OK, TTL: 30 * s},
		{Client: "B", Kind: history.Acquire, Grant: "2", Call: 40 * s, Return: 41 * s, Outcome: history.OK, TTL: 30 * s},
	}}
	fmt.Println(porcupine.CheckOperations(model.Lease(h)))
	fmt.Println(porcupine.CheckOperations(model.Exclusion(h)))
	// Output:
	// true
	// false
}
