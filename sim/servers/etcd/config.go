package etcd

import (
	"fmt"
	"net/url"
	"runtime"
	"strings"
	"time"

	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"
	"go.uber.org/zap/zapcore"
)

func memberName(index int) string { return fmt.Sprint("locksim-etcd-", index) }

// peerURL names a unix socket that does not exist, so that what a member dials
// before its peers are diverted fails at once, and never reaches a network.
func peerURL(index int) url.URL { return url.URL{Scheme: "unix", Host: memberName(index) + ":2380"} }

// config keeps etcd's timing, unless the user's settings have another.
func (s *server) config(index int) *embed.Config {
	c, _ := newConfig(s.settings) // Deploy has read them
	c.Name = memberName(index)
	c.Dir = s.dir.Path(c.Name)
	c.ListenClientUrls, c.ListenPeerUrls = nil, nil
	c.AdvertiseClientUrls = []url.URL{{Scheme: "unix", Host: c.Name + ":2379"}}
	c.AdvertisePeerUrls = []url.URL{peerURL(index)}
	members := make([]string, s.size)
	for i := range members {
		u := peerURL(i)
		members[i] = memberName(i) + "=" + u.String()
	}
	c.InitialCluster = strings.Join(members, ",")
	// A killed member loses nothing that it has handed to the operating system.
	c.UnsafeNoFsync = true
	// Reads see the write buffer, so committing it ten times a second is only cost.
	c.BackendBatchInterval = time.Hour
	c.MaxSnapFiles, c.MaxWalFiles = 0, 0
	hook := fatalHook{s.env.Fail}
	c.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.NewNop().WithOptions(zap.WithFatalHook(hook), zap.WithPanicHook(hook)))
	return c
}

// fatalHook ends the case where etcd would end the whole program, as it does
// when its disk is full.
type fatalHook struct{ fail func(error) }

func (h fatalHook) OnWrite(entry *zapcore.CheckedEntry, fields []zapcore.Field) {
	err := fmt.Errorf("etcd died: %s", entry.Message)
	for _, field := range fields {
		if cause, ok := field.Interface.(error); ok {
			err = fmt.Errorf("%w: %w", err, cause)
		}
	}
	h.fail(err)
	runtime.Goexit()
}
