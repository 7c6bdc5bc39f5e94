package company_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"sync"
	"time"

	"github.com/google/uuid"
	"github.com/redis/go-redis/v9"
)

// A bug is one mistake that the lock can be made with.
type bug int

const (
	none           bug = iota
	slowWatchdog       // it ticks every two TTLs
	blindRenewal       // it renews without checking the owner
	wallClock          // Valid compares wall-clock milliseconds
	noUnlock           // Unlock does nothing
	requestContext     // Unlock uses the context that Lock was given
	processOwner       // the owner is hostname:pid, for every hold
)

const (
	renewIfOwner  = `return redis.call("GET", KEYS[1]) == ARGV[1] and redis.call("PEXPIRE", KEYS[1], ARGV[2]) or 0`
	renewBlindly  = `return redis.call("PEXPIRE", KEYS[1], ARGV[2])`
	deleteIfOwner = `return redis.call("GET", KEYS[1]) == ARGV[1] and redis.call("DEL", KEYS[1]) or 0`
)

// A Mutex is the lock that many companies write for themselves. It knows nothing of locksim: it takes
// an address, reads time.Now, draws from math/rand/v2, and holds a sync.Mutex across its calls.
type Mutex struct {
	client *redis.Client
	key    string
	ttl    time.Duration
	bug    bug

	mu      sync.Mutex
	owner   string
	expires time.Time
	request context.Context
	stop    context.CancelFunc
}

func New(addr, key string, ttl time.Duration, b bug) *Mutex {
	return &Mutex{client: redis.NewClient(&redis.Options{Addr: addr}), key: key, ttl: ttl, bug: b}
}

// Lock tries until it has the lock, or ctx ends.
func (m *Mutex) Lock(ctx context.Context) error {
	for {
		won, err := m.tryLock(ctx)
		if won || err != nil {
			return err
		}
		select {
		case <-ctx.Done():
			return ctx.Err()
		case <-time.After(200*time.Millisecond + rand.N(400*time.Millisecond)):
		}
	}
}

func (m *Mutex) tryLock(ctx context.Context) (bool, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	owner, asked := uuid.NewString(), time.Now()
	if m.bug == processOwner {
		host, _ := os.Hostname()
		owner = fmt.Sprintf("%s:%d", host, os.Getpid())
	}
	won, err := m.client.SetNX(ctx, m.key, owner, m.ttl).Result()
	if !won || err != nil {
		return false, err
	}
	held, stop := context.WithCancel(context.Background())
	m.owner, m.expires, m.request, m.stop = owner, asked.Add(m.ttl), ctx, stop
	go m.watch(held)
	return true, nil
}

func (m *Mutex) watch(held context.Context) {
	every := m.ttl / 3
	if m.bug == slowWatchdog {
		every = 2 * m.ttl
	}
	ticker := time.NewTicker(every)
	defer ticker.Stop()
	for {
		select {
		case <-held.Done():
			return
		case <-ticker.C:
			m.renew(held)
		}
	}
}

func (m *Mutex) renew(held context.Context) {
	m.mu.Lock()
	defer m.mu.Unlock()
	script, asked := renewIfOwner, time.Now()
	if m.bug == blindRenewal {
		script = renewBlindly
	}
	renewed, err := m.client.Eval(held, script, []string{m.key}, m.owner, m.ttl.Milliseconds()).Bool()
	switch {
	case err != nil:
	case renewed:
		m.expires = asked.Add(m.ttl)
	default:
		m.expires = time.Time{}
	}
}

// Valid reports whether the lock is still held.
func (m *Mutex) Valid() bool {
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.bug == wallClock {
		return time.Now().UnixMilli() < m.expires.UnixMilli()
	}
	return time.Now().Before(m.expires)
}

func (m *Mutex) Unlock(ctx context.Context) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	m.stop()
	m.expires = time.Time{}
	switch m.bug {
	case noUnlock:
		return nil
	case requestContext:
		ctx = m.request
	}
	return m.client.Eval(ctx, deleteIfOwner, []string{m.key}, m.owner).Err()
}
