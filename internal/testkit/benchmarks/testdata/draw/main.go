// Command draw is built in the released commit's tree. It saves the schedules of that commit's search with seed 1.
//
//	draw LOCK FILE...
package main

import (
	"log"
	"os"

	"github.com/locksim/locksim/internal/bridge"
	"github.com/locksim/locksim/internal/schedule"
	"github.com/locksim/locksim/internal/search"
	"github.com/locksim/locksim/protocols"
)

func main() {
	p, err := protocols.Lookup(os.Args[1])
	if err != nil {
		log.Fatal(err)
	}
	schedules := search.Schedules(bridge.Lower(p), search.Plan{Seed: 1})
	for i, path := range os.Args[2:] {
		if err := os.WriteFile(path, schedule.Encode(schedule.File{Schedule: schedules(i + 1)}), 0o600); err != nil {
			log.Fatal(err)
		}
	}
}
