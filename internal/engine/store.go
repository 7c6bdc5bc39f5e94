package engine

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
)

// A store is the built-in resource: an integer and a fence for each lock name,
// behind a link of its own. A request is one line, "read|write LOCK TOKEN SEEN
// VALUE", and its reply is "stored VALUE" or "fenced VALUE".
type store struct {
	fence Fence
	cells map[string]*cell
}

type cell struct{ value, maxToken int64 }

func newStore(fence Fence) *store { return &store{fence, map[string]*cell{}} }

func (*store) Begin(driver.Env) error { return nil }
func (*store) Finish() error          { return nil }

func (s *store) Accept(_ string, client driver.End) (driver.End, error) {
	return storeConn{s, client}, nil
}

// apply reports whether the fence let the request through.
func (s *store) apply(c *cell, write bool, token, seen, value int64) bool {
	switch s.fence {
	case FenceTokens, FenceWrites:
		if token != 0 && token < c.maxToken { // a shared hold has no token, and only reads
			return false
		}
		if write || s.fence == FenceTokens {
			c.maxToken = max(c.maxToken, token)
		}
	case FenceVersions:
		if write && seen != c.value {
			return false
		}
	}
	if write {
		c.value = value
	}
	return true
}

type storeConn struct {
	store  *store
	client driver.End
}

func (c storeConn) Close() error { return nil }

type storeRequest struct {
	verb, lock         string
	token, seen, value int64
}

func parseStoreRequest(line []byte) (r storeRequest, err error) {
	_, err = fmt.Sscanf(string(line), "%s %q %d %d %d", &r.verb, &r.lock, &r.token, &r.seen, &r.value)
	return r, err
}

func (c storeConn) Send(request []byte) error {
	r, err := parseStoreRequest(request)
	if err != nil {
		return fmt.Errorf("the resource could not read %q: %w", request, err)
	}
	if c.store.cells[r.lock] == nil {
		c.store.cells[r.lock] = &cell{}
	}
	answer, cell := "fenced", c.store.cells[r.lock]
	if c.store.apply(cell, r.verb == "write", r.token, r.seen, r.value) {
		answer = "stored"
	}
	return c.client.Send(fmt.Appendf(nil, "%s %d\n", answer, cell.value))
}

// storeClient returns a worker's client of the store. It never resends, and
// drops its connection after any request that had no answer.
func storeClient(p *process, lock string) *Resource {
	var conn net.Conn
	ask := func(ctx context.Context, verb string, token, seen, value int64) (int64, error) {
		var err error
		if conn == nil {
			conn, err = p.dial(ctx, 0, len(p.links)-1)
			if err != nil {
				return 0, err
			}
		}
		reply, err := exchange(ctx, conn, fmt.Sprintf("%s %q %d %d %d\n", verb, lock, token, seen, value))
		if err != nil {
			_ = conn.Close()
			conn = nil
			return 0, err
		}
		if strings.HasPrefix(reply, "fenced") {
			return 0, No(fmt.Errorf("the resource rejected a stale %s", verb))
		}
		_, err = fmt.Sscanf(reply, "stored %d", &value)
		return value, err
	}
	return &Resource{
		Read: func(ctx context.Context, token int64) (int64, error) { return ask(ctx, "read", token, 0, 0) },
		Write: func(ctx context.Context, token, seen, value int64) error {
			_, err := ask(ctx, "write", token, seen, value)
			return err
		},
	}
}

func exchange(ctx context.Context, conn net.Conn, request string) (string, error) {
	defer context.AfterFunc(ctx, func() { _ = conn.SetDeadline(time.Now()) })()
	if _, err := conn.Write([]byte(request)); err != nil {
		return "", err
	}
	return bufio.NewReaderSize(conn, 32).ReadString('\n')
}
