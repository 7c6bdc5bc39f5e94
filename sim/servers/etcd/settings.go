package etcd

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"go.etcd.io/etcd/server/v3/embed"
	"go.uber.org/zap"
	"go.yaml.in/yaml/v3"
	etcdyaml "sigs.k8s.io/yaml"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/sim/servers/internal/settings"
)

var rules = settings.Rules{
	Allowed: `heartbeat-interval election-timeout pre-vote initial-election-tick-advance
		grpc-keepalive-min-time grpc-keepalive-interval grpc-keepalive-timeout max-txn-ops max-request-bytes`,
	Outside:  `*-dir *-urls discovery* initial-cluster *-transport-security log-outputs *distributed-tracing* auth-token`,
	Breaking: `name initial-cluster-state force-new-cluster`,
}

// A timing is that of the members' raft.
type timing struct{ heartbeat, election time.Duration }

// shortestLease is etcd's least TTL, one and a half elections in whole seconds, and the time between its scans.
func (t timing) shortestLease() time.Duration {
	const scan = 500 * time.Millisecond
	least := 3 * (t.election / t.heartbeat) / 2 * t.heartbeat
	return (least + time.Second - 1).Truncate(time.Second) + scan
}

// startup is how long Begin takes on simulated time. It covers the longest
// first election, and its odd part keeps the case off etcd's ticks.
func (t timing) startup() time.Duration { return 3*max(t.election, time.Second) + 137*time.Microsecond }

// formLimit bounds the wait for the members to start or recover.
func (t timing) formLimit() time.Duration { return 30 * max(t.election, time.Second) }

// Deployment implements driver.Deployable.
func (e embedded) Deployment() driver.Deployment { return driver.Deployment{Config: e.settings} }

// Deploy implements driver.Deployable. The Config is as for etcd's --config-file.
func (embedded) Deploy(d driver.Deployment) (driver.Driver, error) {
	kept, err := readSettings(d.Config)
	if err != nil {
		return nil, err
	}
	c, err := newConfig(kept)
	if err == nil {
		c.ZapLoggerBuilder = embed.NewZapLoggerBuilder(zap.NewNop())
		err = c.Validate()
	}
	if err != nil {
		return nil, fmt.Errorf("etcd refuses your settings: %w", err)
	}
	return embedded{kept, timing{time.Duration(c.TickMs) * time.Millisecond, time.Duration(c.ElectionMs) * time.Millisecond}}, nil
}

// newConfig returns etcd's defaults with the settings in their place, read as etcd reads them.
func newConfig(settings string) (*embed.Config, error) {
	c := embed.NewConfig()
	if settings == "" {
		return c, nil
	}
	return c, etcdyaml.Unmarshal([]byte(settings), c)
}

func readSettings(config string) (string, error) {
	var document yaml.Node
	if err := yaml.Unmarshal([]byte(config), &document); err != nil {
		return "", err
	}
	if len(document.Content) == 0 || document.Content[0].Tag == "!!null" {
		return "", nil
	}
	top := document.Content[0]
	if top.Kind != yaml.MappingNode {
		return "", fmt.Errorf("line %d: it is not a setting, such as election-timeout: 1000", top.Line)
	}
	var kept strings.Builder
	var errs []error
	for pair := range slices.Chunk(top.Content, 2) {
		name, value := strings.ToLower(pair[0].Value), pair[1]
		err := rules.Check(pair[0].Line, name)
		switch {
		case err != nil:
			errs = append(errs, err)
		case value.Kind != yaml.ScalarNode:
			errs = append(errs, fmt.Errorf("line %d: %s takes one plain value", pair[0].Line, name))
		case value.Style == 0 && !strings.Contains(value.Value, "\n"):
			fmt.Fprintf(&kept, "%s: %s\n", name, value.Value)
		default:
			fmt.Fprintf(&kept, "%s: %s\n", name, strconv.Quote(value.Value))
		}
	}
	return kept.String(), errors.Join(errs...)
}
