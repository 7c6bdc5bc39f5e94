package goruntime

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"runtime"
	"sync"
	"testing"
	"testing/synctest"
	"time"
)

// claims are what the patch must do. Its edits can fit a new release of Go and yet mean something else there.
var claims = []struct {
	text  string
	holds func() bool
}{
	{"a node has its own clock, name and process id", onNode(hasOwnMachine)},
	{"a pause stops a node's timers", onNode(pausesTimers)},
	{"time passes while a goroutine waits for a mutex", onNode(waitsDurably)},
	{"a node's dials and look-ups go to its host", onNode(dialsItsHost)},
	{"one seed gives one order of goroutines, selects and maps", replays},
}

// prove returns an error that names the first claim that does not hold.
func prove() error {
	for _, claim := range claims {
		if !claim.holds() {
			return fmt.Errorf("it fits %s, but there it is not true that %s", runtime.Version(), claim.text)
		}
	}
	return nil
}

// inCase calls f in a case of its own, and reports whether it returned and left no goroutine behind.
func inCase(seed uint64, f func()) bool {
	const patience = 30 * time.Second // for a case that is frozen, however slow the machine
	clean := make(chan bool, 1)
	go func() {
		defer func() { clean <- recover() == nil }()
		synctest.Test(new(testing.T), func(*testing.T) {
			Start(seed)
			defer End()
			f()
		})
	}()
	select {
	case ok := <-clean:
		return ok
	case <-time.After(patience):
		return false
	}
}

func onNode(claim func(*Node) bool) func() bool {
	return func() (holds bool) {
		return inCase(0, func() { holds = claim(NewNode(0, proofHost{})) }) && holds
	}
}

// A proofHost refuses everything.
type proofHost struct{}

var errProof = errors.New("refused")

func (proofHost) Hostname() string     { return "proof" }
func (proofHost) Pid() int             { return -7 }
func (proofHost) Zone() *time.Location { return time.FixedZone("", 7) }
func (proofHost) Refuse(string) error  { return errProof }
func (proofHost) Point()               {}

func (proofHost) Dial(context.Context, string, string) (net.Conn, error) { return nil, errProof }

func hasOwnMachine(n *Node) (own bool) {
	before := time.Now()
	n.SetClock(time.Hour, 0)
	n.Run(func() {
		now := time.Now()
		name, _ := os.Hostname()
		_, zone := now.Zone()
		own = now.Round(0).Sub(before) == time.Hour && now.Sub(before) == 0 && zone == 7 && name == "proof" && os.Getpid() == -7
	})
	return own
}

func pausesTimers(n *Node) bool {
	start, fired := time.Now(), make(chan time.Duration)
	n.Run(func() {
		time.AfterFunc(time.Second, func() {
			fired <- time.Since(start)
			select {} // for End to end
		})
	})
	n.SetPaused(true)
	time.Sleep(time.Minute)
	n.SetPaused(false)
	return <-fired == time.Minute
}

func waitsDurably(n *Node) bool {
	var mu sync.Mutex
	start := time.Now()
	mu.Lock()
	time.AfterFunc(time.Second, mu.Unlock)
	n.Run(mu.Lock)
	return time.Since(start) == time.Second
}

// dialsItsHost asks for nothing that could leave the process if the patch did not work.
func dialsItsHost(n *Node) (refused bool) {
	n.Run(func() {
		_, dialErr := net.Dial("unix", os.DevNull)
		_, lookupErr := net.LookupHost("not a name")
		dns, ok := errors.AsType[*net.DNSError](lookupErr)
		refused = errors.Is(dialErr, errProof) && ok && dns.Err == errProof.Error()
	})
	return refused
}

func replays() bool {
	var first, again, other string
	return inCase(1, func() { first = race() }) && inCase(1, func() { again = race() }) &&
		inCase(5, func() { other = race() }) && first == again && first != other
}

// race has a node's goroutines write down every kind of choice that the runtime makes.
func race() (choices string) {
	var mu sync.Mutex
	var racers sync.WaitGroup
	keys := map[int]bool{}
	racer := func(id int) {
		arm, one, another := 0, time.After(time.Second), time.After(time.Second)
		select {
		case <-one:
		case <-another:
			arm = 1
		}
		mu.Lock()
		defer mu.Unlock()
		keys[id] = true
		choices += fmt.Sprintln(id, arm, rand.Uint64())
		for key := range keys {
			choices += fmt.Sprintln(key)
		}
	}
	NewNode(0, proofHost{}).Run(func() {
		for id := range 20 {
			racers.Go(func() { racer(id) })
		}
	})
	racers.Wait()
	return choices
}
