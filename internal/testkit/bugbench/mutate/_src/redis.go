package family

import (
	"context"
	"errors"
	"fmt"
	"strings"

	goredis "github.com/redis/go-redis/v9"
)

// splitEval is client.Eval, except that it sends a script that has been cut as two. The second has the first one's result in reply.
func splitEval(client goredis.UniversalClient) func(context.Context, string, []string, ...any) *goredis.Cmd {
	return func(ctx context.Context, script string, keys []string, args ...any) *goredis.Cmd {
		head, rest, isCut := strings.Cut(script, "\x00")
		first := client.Eval(ctx, head, keys, args...)
		if !isCut {
			return first
		}
		reply, err := first.Result()
		switch {
		case errors.Is(err, goredis.Nil):
			reply = false
		case err != nil:
			return first
		}
		return client.Eval(ctx, fmt.Sprintf("local reply = %#v\n%s", reply, rest), keys, args...)
	}
}

// splitSet is client.Do for a SET that ends in PX and a time. It sets the expiry with a second command.
func splitSet(client goredis.UniversalClient) func(context.Context, ...any) *goredis.Cmd {
	return func(ctx context.Context, args ...any) *goredis.Cmd {
		set := client.Do(ctx, args[:len(args)-2]...)
		if set.Err() == nil {
			set.SetErr(client.Do(ctx, "PEXPIRE", args[1], args[len(args)-1]).Err())
		}
		return set
	}
}
