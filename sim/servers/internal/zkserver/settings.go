package zkserver

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/sim/servers/internal/settings"
)

// A timing is the part of zoo.cfg that a user may set. A server grants sessions of minSession to maxSession, and ends
// them on a tick. A member gives up on a peer after syncTicks of silence, or initTicks while they join up.
type timing struct {
	tick, minSession, maxSession time.Duration
	syncTicks, initTicks         int
}

// newTiming takes the values of a zoo.cfg by name. One that is missing or -1 is as in ZooKeeper's zoo_sample.cfg.
func newTiming(values map[string]int) timing {
	get := func(name string, usual int) int { return cmp.Or(max(values[name], 0), usual) }
	millis := func(name string, usual int) time.Duration { return time.Duration(get(name, usual)) * time.Millisecond }
	tick := get("tickTime", 2000)
	return timing{
		tick: millis("tickTime", tick), minSession: millis("minSessionTimeout", 2*tick), maxSession: millis("maxSessionTimeout", 20*tick),
		syncTicks: get("syncLimit", 5), initTicks: get("initLimit", 10),
	}
}

// lines returns the timing as settings, each after a prefix.
func (t timing) lines(prefix string) []string {
	return []string{
		fmt.Sprint(prefix, "tickTime=", t.tick.Milliseconds()),
		fmt.Sprint(prefix, "minSessionTimeout=", t.minSession.Milliseconds()), fmt.Sprint(prefix, "maxSessionTimeout=", t.maxSession.Milliseconds()),
		fmt.Sprint(prefix, "syncLimit=", t.syncTicks), fmt.Sprint(prefix, "initLimit=", t.initTicks),
	}
}

// formLimit bounds the wait for servers to start and agree on a leader.
func (t timing) formLimit() time.Duration {
	return max(time.Minute, 2*time.Duration(t.syncTicks+t.initTicks)*t.tick)
}

// spellings has the settings that are allowed, by their names in lower case.
var spellings = map[string]string{
	"ticktime": "tickTime", "minsessiontimeout": "minSessionTimeout", "maxsessiontimeout": "maxSessionTimeout",
	"synclimit": "syncLimit", "initlimit": "initLimit",
}

var rules = settings.Rules{
	Outside:  `*Dir *File *Port *PortAddress server.* ssl.* admin.* authProvider* metricsProvider.* quorumListenOnAllIPs`,
	Breaking: `serverCnxnFactory peerType reconfigEnabled standaloneEnabled localSessions* 4lw.commands.whitelist`,
}

// As in any of Java's properties files, a colon or a space will do for the equals sign.
var settingLine = regexp.MustCompile(`^([^\s=:]*)\s*[=:]?\s*(.*)$`)

// Deployment implements driver.Deployable.
func (d Driver) Deployment() driver.Deployment { return driver.Deployment{Config: d.config} }

// Deploy implements driver.Deployable. The Config is a zoo.cfg.
func (Driver) Deploy(d driver.Deployment) (driver.Driver, error) {
	values := map[string]int{}
	config, err := settings.Read(d.Config, "#!", func(number int, line string) (string, error) {
		match := settingLine.FindStringSubmatch(line)
		name, allowed := spellings[strings.ToLower(match[1])]
		if !allowed {
			return "", rules.Check(number, match[1])
		}
		value, err := strconv.ParseInt(match[2], 10, 32)
		isDefault := value == -1 && strings.HasSuffix(name, "Timeout")
		isValid := value > 0 || isDefault
		if err != nil || !isValid {
			return "", settings.Malformed(number, match[2], "a whole number above 0, which "+name+" must be")
		}
		values[name] = int(value)
		return fmt.Sprint(name, "=", value), nil
	})
	t := newTiming(values)
	switch {
	case err != nil:
		return nil, err
	case t.minSession > t.maxSession:
		return nil, fmt.Errorf("minSessionTimeout, %v, must not be larger than maxSessionTimeout, %v", t.minSession, t.maxSession)
	case int64(max(20, t.syncTicks, t.initTicks))*t.tick.Milliseconds() > math.MaxInt32:
		return nil, errors.New("tickTime, times 20 or times a limit, is more milliseconds than ZooKeeper can count")
	}
	return Driver{config, t}, nil
}
