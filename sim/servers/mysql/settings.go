package mysql

import (
	"regexp"
	"strings"

	"github.com/locksim/locksim/internal/engine/driver"
	"github.com/locksim/locksim/sim/servers/internal/settings"
)

var rules = settings.Rules{
	Allowed: `wait_timeout interactive_timeout connect_timeout net_read_timeout net_write_timeout
		idle_transaction_timeout idle_readonly_transaction_timeout idle_write_transaction_timeout
		lock_wait_timeout innodb_lock_wait_timeout innodb_rollback_on_timeout max_statement_time max_execution_time
		transaction_isolation autocommit completion_type innodb_deadlock_detect innodb_table_locks innodb_snapshot_isolation
		innodb_autoinc_lock_mode auto_increment_increment auto_increment_offset
		sql_mode innodb_strict_mode explicit_defaults_for_timestamp character_set_server collation_server default_time_zone
		max_allowed_packet max_prepared_stmt_count`,
	Outside: `*dir *directory *_file *_path socket port *_port *_address networking user chroot secure_file_priv
		log_error log_bin log_bin_index relay_log relay_log_index plugin_load* early_plugin_load ssl_ca* ssl_cert ssl_key ssl_crl*
		mysqlx wsrep_provider wsrep_cluster_address`,
	Breaking: `thread_handling thread_cache_size thread_pool_* event_scheduler grant_tables performance_schema
		innodb_use_native_aio innodb_log_writer_threads innodb_stats_persistent innodb_fatal_semaphore_wait_threshold`,
}

var (
	groupLine = regexp.MustCompile(`^\[\s*([\w.-]+)\s*\]\s*(#.*)?$`)
	// serverGroup matches the groups that one of the servers reads. Each server picks its own from among them.
	serverGroup = regexp.MustCompile(`^((mysqld|mariadbd?)(-[\d.]+)?|server|client-server|galera)$`)
	// optionLine leaves the value as it is written, for the server to read.
	optionLine = regexp.MustCompile(`^([\w.-]+)\s*(=(?:"(?:[^"\\]|\\.)*"|'(?:[^'\\]|\\.)*'|[^#"'])*)?(#.*)?$`)
	modifiers  = regexp.MustCompile(`^(loose_)?(skip_|disable_|enable_)?`)
	// emptyGroups matches groups with no option, and what follows them.
	emptyGroups = regexp.MustCompile(`(?m)^(?:\[.*\n)+(?:(\[.*\n\w)|\z)`)
)

// readSettings reads an option file. Options that come before any group are the server's.
// Those of other programs' groups, such as [client], are left out, as the server leaves them out.
func readSettings(config string) (string, error) {
	isServers := true
	file, err := settings.Read(config, "#;", func(number int, line string) (string, error) {
		header, option := groupLine.FindStringSubmatch(line), optionLine.FindStringSubmatch(line)
		switch {
		case strings.HasPrefix(line, "!"):
			return "", driver.RefuseSetting(number, strings.Fields(line)[0], driver.ReachesOutside)
		case header != nil:
			group := strings.ToLower(header[1])
			isServers = serverGroup.MatchString(group)
			return "[" + group + "]", nil
		case strings.HasPrefix(line, "["):
			return "", settings.Malformed(number, line, "a group, such as [mysqld]")
		case !isServers:
			return "", nil
		case option == nil:
			return "", settings.Malformed(number, line, "an option, such as wait_timeout = 20")
		}
		name := strings.ReplaceAll(strings.ToLower(option[1]), "-", "_")
		value, hasValue := strings.CutPrefix(option[2], "=")
		if hasValue {
			value = " = " + strings.TrimSpace(value)
		}
		return name + value, rules.Check(number, modifiers.ReplaceAllString(name, ""))
	})
	return emptyGroups.ReplaceAllString(file, "$1"), err
}

// optionFile puts the one default that a user may override before their settings.
func optionFile(config string) string { return "[mysqld]\ncharacter_set_server = utf8mb4\n" + config }
