// Command player is built in the released commit's tree and in this one, so it uses the public API alone.
// For each line of its input it runs and checks the schedule in that file, and prints the nanoseconds that this took
// and the length of the history.
//
//	player LOCK
package main

import (
	"bufio"
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/protocols"
	"github.com/locksim/locksim/sim"
)

func must[T any](value T, err error) T {
	if err != nil {
		log.Fatal(err)
	}
	return value
}

func main() {
	ctx, p := context.Background(), must(protocols.Lookup(os.Args[1]))
	for paths := bufio.NewScanner(os.Stdin); paths.Scan(); {
		s := must(sim.ReadSchedule(paths.Text()))
		began := time.Now()
		h := must(sim.Run(ctx, p, s))
		must(checker.Check(ctx, h, checker.Options{VerdictsOnly: true}))
		fmt.Println(time.Since(began).Nanoseconds(), len(h.Ops))
	}
}
