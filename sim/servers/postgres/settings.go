package postgres

import (
	"fmt"
	"regexp"
	"strings"

	"github.com/locksim/locksim/sim/servers/internal/settings"
)

// Each allowed setting is one that a role can have.
var rules = settings.Rules{
	Allowed: `statement_timeout lock_timeout transaction_timeout idle_session_timeout idle_in_transaction_session_timeout deadlock_timeout
		tcp_keepalives_idle tcp_keepalives_interval tcp_keepalives_count tcp_user_timeout client_connection_check_interval
		default_transaction_isolation default_transaction_read_only default_transaction_deferrable
		timezone datestyle intervalstyle default_text_search_config client_min_messages plan_cache_mode work_mem`,
	Outside: `include include_dir include_if_exists *_file *_directory *_directories *_dir *_command *_library *_libraries *_path
		listen_addresses port bonjour log_destination log_filename primary_conninfo synchronous_standby_names`,
	Breaking: `autovacuum max_worker_processes max_parallel_* restart_after_crash dynamic_shared_memory_type synchronous_commit`,
}

// A value is one word, or is in quotes. The equals sign is optional.
var settingLine = regexp.MustCompile(`^([\w.]+)(?:\s*=\s*|\s+)('(?:[^'\\]|''|\\.)*'|[^\s'#=]+)\s*(#.*)?$`)

// readSettings reads a postgresql.conf.
func readSettings(config string) (string, error) {
	return settings.Read(config, "#", func(number int, line string) (string, error) {
		match := settingLine.FindStringSubmatch(line)
		if match == nil {
			return "", settings.Malformed(number, line, "a setting, such as lock_timeout = '20s'")
		}
		name := strings.ToLower(match[1])
		return name + " = " + match[2], rules.Check(number, name)
	})
}

// configure makes the settings the defaults of the clients' role, so that the superuser's sessions do not have them.
func configure(config string) (statements []string) {
	for line := range strings.Lines(config) {
		name, value, _ := strings.Cut(strings.TrimSpace(line), " = ")
		if !strings.HasPrefix(value, "'") {
			value = "'" + strings.ReplaceAll(value, `\`, `\\`) + "'"
		}
		// The file's escapes are those of an E string.
		statements = append(statements, fmt.Sprintf("ALTER ROLE %s SET %s = E%s", clientRole, name, value))
	}
	return statements
}
