package history_test

import (
	"fmt"
	"log"
	"os"
	"strings"
	"time"

	"github.com/locksim/locksim/history"
)

func ExampleDecode() {
	h, err := history.Decode(strings.NewReader(`
{"client":"web-1","op":"acquire","grant":"a","call":"2026-03-04T10:00:00Z","return":"2026-03-04T10:00:00.004Z","outcome":"ok"}
`), history.DecodeOptions{TTL: 30 * time.Second})
	if err != nil {
		log.Fatal(err)
	}
	fmt.Println(h.Origin, h.Ops[0].Return, h.Ops[0].TTL)
	// Output: 2026-03-04 10:00:00 +0000 UTC 4ms 30s
}

func ExampleEncode() {
	h := history.History{Ops: []history.Op{
		{Client: "A", Kind: history.Acquire, Grant: "1", Call: 5, Return: history.Never, Outcome: history.Unknown},
	}}
	if err := history.Encode(os.Stdout, h); err != nil {
		log.Fatal(err)
	}
	// Output:
	// {"version":1}
	// {"client":"A","op":"acquire","grant":"1","call":5,"outcome":"unknown"}
}

func ExampleRecorder() {
	acquire := func() (token int64, err error) { return 7, nil } // the lock under test

	var r history.Recorder
	call := r.Call(history.Op{Client: "worker-1", Kind: history.Acquire, Grant: "a", TTL: 30 * time.Second})
	call.Token, call.Err = acquire()
	if call.Err == nil {
		call.Return(history.OK)
	} else {
		call.Return(history.Unknown)
	}

	op := r.History().Ops[0]
	fmt.Println(op.Kind, op.Outcome, op.Token)
	// Output: acquire ok 7
}
