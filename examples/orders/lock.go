package main

import (
	"context"
	"crypto/rand"
	"time"

	goredis "github.com/redis/go-redis/v9"

	"github.com/locksim/locksim/sim"
)

const deleteIfOwner = `return redis.call("GET", KEYS[1]) == ARGV[1] and redis.call("DEL", KEYS[1]) or 0`

// A lock is a key that is set only if it is absent, and deleted only by its owner.
type lock struct {
	client goredis.UniversalClient
	key    string
	ttl    time.Duration
	owner  string
}

func (l *lock) Acquire(ctx context.Context) (sim.Grant, error) {
	l.owner = rand.Text()
	until := time.Now().Add(l.ttl)
	won, err := l.client.SetNX(ctx, l.key, l.owner, l.ttl).Result()
	if err == nil && !won {
		err = sim.ErrBusy
	}
	return sim.Grant{Until: until}, err
}

func (l *lock) Release(ctx context.Context) error {
	return l.client.Eval(ctx, deleteIfOwner, []string{l.key}, l.owner).Err()
}
