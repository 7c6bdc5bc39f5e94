package tracer

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/locksim/locksim/internal/engine/bubble"
)

func TestTheSourceIsTheLocksCodeAndNotItsClients(t *testing.T) {
	frame := func(function, file string) bubble.Frame { return bubble.Frame{Function: function, Place: file + ":7"} }
	stack := []bubble.Frame{
		frame(module+"internal/engine/driver.(*Conn).Write", "/src/locksim/internal/engine/driver/conn.go"),
		frame("bufio.(*Writer).Flush", standardFolder()+"bufio/bufio.go"),
		frame("example.com/client.(*Conn).flushLocked", "/mod/example.com/client@v1.0.0/conn.go"),
		frame("example.com/client.(*Conn).flushWithoutDeadlock", "/mod/example.com/client@v1.0.0/conn.go"),
		frame("example.com/client.blockOnClock", "/mod/example.com/client@v1.0.0/wait.go"),
		frame("example.com/client/recipes.(*Mutex).release", "/mod/example.com/client@v1.0.0/recipes/mutex.go"),
		frame("example.com/keylock.(*Handle).Close", "/mod/example.com/keylock@v0.2.0/handle.go"),
		frame("example.com/shop/orders.finish", "/home/shop/orders/finish.go"),
		frame(module+"sim.lower.func1", "/src/locksim/sim/lower.go"),
	}
	want := []string{"example.com/client/recipes/mutex.go:7", "example.com/keylock/handle.go:7", "example.com/shop/orders/finish.go:7"}
	assert.Equal(t, want, Source(stack))
}
