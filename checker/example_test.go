package checker_test

import (
	"context"
	"fmt"
	"log"
	"strings"

	"github.com/locksim/locksim/checker"
	"github.com/locksim/locksim/history"
)

func ExampleCheck() {
	h, err := history.Decode(strings.NewReader(`
{"client":"A","op":"acquire","grant":"1","call":"0s","return":"2ms","outcome":"ok","ttl":"30s"}
{"client":"A","op":"fault","fault":"pause","call":"200ms","return":"45.2s"}
{"client":"B","op":"acquire","grant":"2","call":"30.4s","return":"30.5s","outcome":"ok","ttl":"30s"}
{"client":"B","op":"release","grant":"2","call":"31s","return":"31.1s","outcome":"ok"}
`), history.DecodeOptions{})
	if err != nil {
		log.Fatal(err)
	}
	r, err := checker.Check(context.Background(), h, checker.Options{})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println("lease:", r.Verdicts[checker.Lease])
	fmt.Println("exclusion:", r.Verdicts[checker.Exclusion])
	fmt.Println(r.Findings[0].Summary)
	// Output:
	// lease: ok
	// exclusion: broken
	// A was granted the lock at 0.0s and paused from 0.2s to 45.2s. Its lease ran out at 30.0s. B was granted the lock at 30.5s. So A and B both believed that they held the lock from 30.5s to 31.0s.
}
