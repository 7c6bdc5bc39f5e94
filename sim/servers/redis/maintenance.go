package redis

import (
	"context"
	"errors"
	"reflect"
	"sync/atomic"

	goredis "github.com/redis/go-redis/v9"
)

// askForNotificationsUnlocked moves one request of go-redis's handshake. By default a
// new client asks for maintenance notifications until the server says no, and holds a
// mutex meanwhile. A second connection then waits for that mutex, which on Go's
// stock runtime freezes time. So the feature is turned off, and OnConnect makes the request:
// a fault that counts messages still finds those of a default client.
//
// Older releases, which a user may pin, lack the option, hence the reflection.
func askForNotificationsUnlocked(options *goredis.Options) {
	field := reflect.ValueOf(options).Elem().FieldByName("MaintNotificationsConfig")
	if !field.IsValid() {
		return
	}
	disabled := reflect.New(field.Type().Elem())
	disabled.Elem().FieldByName("Mode").SetString("disabled")
	field.Set(disabled)

	var refused atomic.Bool
	options.OnConnect = func(ctx context.Context, conn *goredis.Conn) error {
		// Notifications need RESP3, and a user's own configuration is left to go-redis.
		if refused.Load() || options.Protocol == 2 || !field.Equal(disabled) {
			return nil
		}
		err := conn.Process(ctx, goredis.NewStatusCmd(ctx, "client", "maint_notifications", "on"))
		if errors.As(err, new(goredis.Error)) {
			refused.Store(true)
			return nil
		}
		return err
	}
}
