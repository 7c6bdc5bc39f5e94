package redis

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/locksim/locksim/internal/engine/driver"
	settingsfile "github.com/locksim/locksim/sim/servers/internal/settings"
)

// settings are a user's own, each as the words of its line. The first word is in lower case.
type settings [][]string

// allowed matches the names of the settings that change only what a server does with its own memory, files and clients.
var allowed = regexp.MustCompile(`^(` + strings.Join(strings.Fields(`
	maxmemory[\w-]* lfu-[\w-]+ lazyfree-[\w-]+ active-expire-effort activerehashing hz dynamic-hz databases notify-keyspace-events
	appendonly appendfsync no-appendfsync-on-rewrite auto-aof-rewrite-(percentage|min-size)
	aof-(use-rdb-preamble|load-truncated|timestamp-enabled|rewrite-incremental-fsync)
	save stop-writes-on-bgsave-error rdbcompression rdbchecksum rdb-(del-sync-files|save-incremental-fsync)
	timeout tcp-keepalive tcp-backlog maxclients client-(output|query)-buffer-limit proto-max-bulk-len tracking-table-max-keys
	min-(replicas|slaves)-(to-write|max-lag) (replica|slave)-(serve-stale-data|read-only|priority|lazy-flush|ignore-maxmemory)
	repl-(timeout|ping-(replica|slave)-period|backlog-(size|ttl)|diskless-[\w-]+|disable-tcp-nodelay)
	(hash|list|set|zset)-(max-[\w-]+|compress-depth) hll-sparse-max-bytes stream-node-max-(bytes|entries)
	lua-time-limit busy-reply-threshold slowlog-(log-slower-than|max-len) latency-[\w-]+ acllog-max-len
	cluster-(node-timeout|(replica|slave)-(validity-factor|no-failover)|require-full-coverage|migration-barrier|allow-[\w-]+)`), "|") + `)$`)

// sentinelSettings has the number of words on each line that a sentinel may be given.
var sentinelSettings = map[string]int{
	"monitor": 6, "down-after-milliseconds": 4, "failover-timeout": 4, "parallel-syncs": 4, "master-reboot-down-after-period": 4,
}

// refusals has why the usual other settings are refused.
var refusals = byName(map[string]string{
	driver.ReachesOutside: `dir dbfilename appendfilename appenddirname logfile pidfile include loadmodule aclfile unixsocket unixsocketperm
		cluster-config-file syslog-enabled enable-module-command enable-protected-configs enable-debug-command
		sentinel/notification-script sentinel/client-reconfig-script sentinel/deny-scripts-reconfig`,
	"locksim gives each server its addresses and its peers": `port bind bind-source-addr tls-port protected-mode replicaof slaveof
		replica-announce-ip replica-announce-port cluster-enabled cluster-port cluster-announce-ip cluster-announce-port cluster-announce-bus-port
		sentinel/announce-ip sentinel/announce-port sentinel/known-replica sentinel/known-sentinel sentinel/myid`,
	"locksim must be able to read the server's state, and no secret belongs in a saved seed": `requirepass masterauth masteruser user rename-command
		sentinel/auth-pass sentinel/auth-user sentinel/sentinel-pass sentinel/sentinel-user`,
	driver.BreaksSimulation: "daemonize supervised loglevel io-threads io-threads-do-reads jemalloc-bg-thread activedefrag",
})

// defaultMasterName is the one in Redis's own sentinel.conf.
const defaultMasterName = "mymaster"

var masterName = regexp.MustCompile(`^[\w.-]+$`)

// parseSettings reads a redis.conf, which may also have the lines of a sentinel.conf.
func parseSettings(config, topology string) (s settings, err error) {
	_, err = settingsfile.Read(config, "#", func(number int, line string) (string, error) {
		words := strings.Fields(line)
		words[0] = strings.ToLower(words[0])
		name, why := words[0], ""
		switch {
		case name == "sentinel" && len(words) > 1:
			words[1] = strings.ToLower(words[1])
			name, why = name+" "+words[1], s.refuseForSentinel(words, topology)
		case !allowed.MatchString(name):
			why = cmp.Or(refusals[name], driver.NotKnownSafe)
		case len(words) == 1:
			why = "it has no value"
		}
		if why != "" {
			return "", driver.RefuseSetting(number, name, why)
		}
		s = append(s, words)
		return strings.Join(words, " "), nil
	})
	return s, err
}

// refuseForSentinel returns why a line that follows s cannot go to the sentinels, or "".
func (s settings) refuseForSentinel(words []string, topology string) string {
	length, known := sentinelSettings[words[1]]
	switch {
	case !known:
		return cmp.Or(refusals["sentinel/"+words[1]], driver.NotKnownSafe)
	case topology != sentinelTopology:
		return "it needs the topology " + sentinelTopology
	case len(words) != length:
		return fmt.Sprintf("it takes %d values, the first of which is the master's name", length-2)
	case !masterName.MatchString(words[2]):
		return "a master's name has only letters, digits and the marks . - _"
	case len(s.ofSentinels()) > 0 && words[2] != s.masterName():
		return "there is only one master, and an earlier line names another"
	}
	return ""
}

// String gives a line for each setting.
func (s settings) String() string {
	var text strings.Builder
	for _, words := range s {
		text.WriteString(strings.Join(words, " ") + "\n")
	}
	return text.String()
}

func isSentinels(words []string) bool { return words[0] == "sentinel" }

// ofSentinels returns the settings that are for the sentinels, and ofServers the others.
func (s settings) ofSentinels() settings {
	return slices.DeleteFunc(slices.Clone(s), func(words []string) bool { return !isSentinels(words) })
}

func (s settings) ofServers() settings { return slices.DeleteFunc(slices.Clone(s), isSentinels) }

func (s settings) masterName() string {
	for _, words := range s.ofSentinels() {
		return words[2]
	}
	return defaultMasterName
}

// value returns a setting's last value in lower case and with no quotes, and reports whether it has one.
func (s settings) value(name string) (value string, set bool) {
	for _, words := range s {
		if words[0] == name {
			value, set = strings.ToLower(strings.Trim(words[1], `"'`)), true
		}
	}
	return value, set
}

// evicts reports whether the policy evicts keys. It does not ask for a maxmemory, which a managed service sets for its users.
func (s settings) evicts() bool {
	policy, set := s.value("maxmemory-policy")
	return set && policy != "noeviction"
}

// ownPersistence reports whether the user has said what the server writes to disk.
func (s settings) ownPersistence() bool {
	_, logs := s.value("appendonly")
	_, saves := s.value("save")
	return logs || saves
}

// persistence returns the settings that locksim adds for a case, ahead of s. durable says that the case restarts
// a server and expects its data. Redis writes its log before it replies, and a killed process's writes survive with no fsync.
func (s settings) persistence(durable bool) string {
	switch {
	case s.ownPersistence():
		return ""
	case durable:
		return "save \"\"\nappendonly yes\nappendfsync no\nauto-aof-rewrite-percentage 0\n"
	}
	return "save \"\"\n"
}
