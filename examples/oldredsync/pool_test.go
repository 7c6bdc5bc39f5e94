//go:build redsync403 || redsync404

package oldredsync_test

import (
	"context"
	"errors"
	"time"

	"github.com/go-redsync/redsync/v4/redis"
	goredis "github.com/redis/go-redis/v9"
)

// pool is redsync's Pool on go-redis v9, which is newer than these releases.
type pool struct{ client *goredis.Client }

func (p pool) Get(ctx context.Context) (redis.Conn, error) { return conn{ctx, p.client}, nil }

type conn struct {
	ctx    context.Context
	client *goredis.Client
}

func (c conn) Get(name string) (string, error) { return orZero(c.client.Get(c.ctx, name).Result()) }

func (c conn) Set(name, value string) (bool, error) {
	reply, err := c.client.Set(c.ctx, name, value, 0).Result()
	return reply == "OK", err
}

func (c conn) SetNX(name, value string, expiry time.Duration) (bool, error) {
	return c.client.SetNX(c.ctx, name, value, expiry).Result()
}

func (c conn) PTTL(name string) (time.Duration, error) { return c.client.PTTL(c.ctx, name).Result() }

func (c conn) Eval(script *redis.Script, keysAndArgs ...any) (any, error) {
	var keys []string
	for _, key := range keysAndArgs[:script.KeyCount] {
		keys = append(keys, key.(string))
	}
	args := keysAndArgs[script.KeyCount:]
	return orZero(goredis.NewScript(script.Src).Run(c.ctx, c.client, keys, args...).Result())
}

func (conn) Close() error { return nil }

// orZero drops the error that stands for an empty reply.
func orZero[T any](value T, err error) (T, error) {
	if errors.Is(err, goredis.Nil) {
		err = nil
	}
	return value, err
}
