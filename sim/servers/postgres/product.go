package postgres

import (
	"bytes"
	"database/sql/driver"
	_ "embed"
	"encoding/binary"
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"syscall"

	"github.com/jackc/pgx/v5/stdlib"

	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/sim/servers/internal/sqlnode"
	"github.com/locksim/locksim/sim/servers/internal/sqlserver"
)

const (
	serverName  = "postgres"
	clientRole  = "locksim"
	oldestMajor = 14 // the first whose pg_terminate_backend waits
)

//go:embed shim/keepalive.c
var keepAliveSource string

//go:embed shim/backend.c
var backendSource string

var family = sqlserver.Family{
	Program: process.Program{
		Server: serverName,
		Name:   "postgres",
		Env:    "LOCKSIM_POSTGRES",
		Places: []string{
			"/usr/lib/postgresql/*/bin", "/usr/pgsql-*/bin", "/usr/local/pgsql/bin",
			"/opt/homebrew/opt/postgresql*/bin", "/usr/local/opt/postgresql*/bin",
		},
		Install: "sudo apt-get install postgresql",
	},
	Identify:     identify,
	ReadSettings: readSettings,
	Configure:    configure,

	SessionAdvice: "To mend that, have PostgreSQL give up a silent connection within a TTL. For 20 s, set " +
		"tcp_keepalives_idle=10, tcp_keepalives_interval=2 and tcp_user_timeout=20000, in the DSN or on the server. " +
		"A holder that is cut off for that long then loses the lock, and is not told.",
	TransactionAdvice: "To mend that, have PostgreSQL end an idle transaction within a TTL. For 20 s, set " +
		"idle_in_transaction_session_timeout=20000, in the DSN or on the server.",

	NewDecoder: newDecoder,
}

var product = sqlserver.Product{
	Users:   []string{"postgres"},
	Install: initdb,
	Command: command,
	Socket:  ".s.PGSQL.5432",
	Shim:    backendSource,
	Admin:   func(dial sqlnode.Dialer) driver.Connector { return stdlib.GetConnector(*config("postgres", dial)) },

	// A role that is no superuser can change nothing that Reset does not undo.
	Setup: []string{`CREATE ROLE locksim LOGIN; ALTER DATABASE postgres OWNER TO locksim`},
	Reset: []string{`
		DROP OWNED BY locksim CASCADE;
		DROP SCHEMA IF EXISTS public CASCADE;
		CREATE SCHEMA public AUTHORIZATION locksim;
		GRANT ALL ON DATABASE postgres TO locksim;
		ALTER ROLE locksim RESET ALL;
		ALTER ROLE locksim IN DATABASE postgres RESET ALL;
		ALTER DATABASE postgres RESET ALL;
		ALTER DATABASE postgres CONNECTION LIMIT -1`},
	Maintain: []string{`VACUUM`, `CHECKPOINT`},
	Evict:    `SELECT pg_terminate_backend(pid, 20000) FROM pg_stat_activity WHERE usename = 'locksim'`,
	Flush:    `CHECKPOINT`,
	Clock:    `SELECT floor(extract(epoch FROM clock_timestamp()))::bigint`,
	Sleep:    `SELECT pg_sleep(%d)`,

	KeepAlives: &sqlserver.KeepAliveSettings{
		Source: keepAliveSource,
		Idle:   `SELECT current_setting('tcp_keepalives_idle')::int`,
		Names:  regexp.MustCompile(`(?i)tcp[_-](keepalives[_-](idle|interval|count)|user[_-]timeout)`),
	},

	SessionID:    backendPID,
	IsDisconnect: isDisconnect,

	NewFilter: newFilter,
	Observe:   observe,
	Script:    script,
}

var versionPattern = regexp.MustCompile(`\(PostgreSQL\) ((\d+)\S*)`)

func identify(version string) (*sqlserver.Product, string, error) {
	match := versionPattern.FindStringSubmatch(version)
	if match == nil {
		return nil, "", fmt.Errorf("is not PostgreSQL: its version is %q", version)
	}
	major, _ := strconv.Atoi(match[2])
	if major < oldestMajor {
		return nil, "", fmt.Errorf("is release %s, and locksim needs %d or later", match[1], oldestMajor)
	}
	if _, err := parsed(); err != nil {
		return nil, "", fmt.Errorf("cannot be reached, since pgx rejects the PG environment variables: %w", err)
	}
	return &product, serverName + " " + match[1], nil
}

// freeSharedMemory removes the System V segment of a server that was killed. Its
// lock file is then still there, with the segment's key and id on the seventh line.
const freeSharedMemory = `set -- $(sed -n 7p ` + sqlserver.DataFolder + `/postmaster.pid); [ "$2" ] && ipcrm -m "$2"`

func initdb(program string, dir *process.Dir) (process.Command, error) {
	program, err := filepath.EvalSymlinks(program)
	return process.Command{
		Path: filepath.Join(filepath.Dir(program), "initdb"),
		Args: []string{
			"--pgdata", dir.Path(sqlserver.DataFolder), "--username=postgres", "--auth=trust",
			"--no-locale", "--encoding=UTF8", "--no-sync", "--wal-segsize=1",
		},
		Cleanup: freeSharedMemory,
	}, err
}

func command(program string, dir *process.Dir) process.Command {
	args := []string{"-D", dir.Path(sqlserver.DataFolder)}
	for _, setting := range []string{
		"unix_socket_directories=" + dir.Path(), "listen_addresses=", "port=5432",
		"max_connections=300", "shared_buffers=16MB", "timezone=UTC",
		// A commit still reaches the kernel, so it outlives a killed server.
		"fsync=off", "full_page_writes=off", "wal_level=minimal", "max_wal_senders=0",
		// No process but a connection's own may do work that a client waits for.
		"autovacuum=off", "max_worker_processes=0", "max_parallel_workers_per_gather=0", "jit=off",
		// A backend that crashes must end the case, not be recovered from.
		"restart_after_crash=off",
		// Nothing is left in /dev/shm, however the server ends.
		"dynamic_shared_memory_type=mmap",
		"log_min_messages=log", "log_min_error_statement=panic", "log_checkpoints=off",
	} {
		args = append(args, "-c", setting)
	}
	return process.Command{
		Path:    program,
		Args:    args,
		Env:     []string{"LD_BIND_NOW=1"}, // symbols are bound once, and not again in each backend
		Stop:    syscall.SIGQUIT,
		Cleanup: freeSharedMemory,
	}
}

// backendPID finds the BackendKeyData message.
func backendPID(output []byte) (int64, bool) {
	const header = 5                     // a type and a length
	output = bytes.TrimLeft(output, "N") // refusals of encryption
	for len(output) >= header+4 {
		if output[0] == 'K' {
			return int64(binary.BigEndian.Uint32(output[header:])), true
		}
		size := 1 + int64(binary.BigEndian.Uint32(output[1:]))
		output = output[min(size, int64(len(output))):]
	}
	return 0, false
}

// isDisconnect finds a client's Terminate message, or the server's fatal error.
func isDisconnect(b []byte) bool {
	return bytes.HasSuffix(b, []byte("X\x00\x00\x00\x04")) || bytes.Contains(b, []byte("VFATAL\x00"))
}
