package mysql

import (
	"bytes"
	"database/sql/driver"
	"encoding/binary"
	"fmt"
	"os/exec"
	"path/filepath"
	"regexp"

	"github.com/go-sql-driver/mysql"

	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/sim/servers/internal/sqlnode"
	"github.com/locksim/locksim/sim/servers/internal/sqlserver"
)

const (
	serverName = "mysql"
	clientUser = "locksim"
	database   = "locksim"
	socket     = "mysql.sock"
)

var product = sqlserver.Product{
	Program: process.Program{
		Server: serverName,
		Name:   "mariadbd",
		Env:    "LOCKSIM_MYSQL",
		Places: []string{
			"/usr/sbin", "/usr/libexec", "/usr/local/mysql/bin",
			"/opt/homebrew/opt/mariadb*/bin", "/usr/local/opt/mariadb*/bin",
		},
		Install: "sudo apt-get install mariadb-server",
	},
	User:       "mysql",
	Release:    release,
	Install:    installDB,
	Command:    command,
	Socket:     socket,
	Calibrates: true,
	Admin:      func(dial sqlnode.Dialer) driver.Connector { return connector("root", "", dial, &mysql.NopLogger{}) },

	// A user with no global privilege can change nothing that Reset does not undo.
	Setup: []string{`CREATE USER locksim@localhost`, `GRANT ALL ON locksim.* TO locksim@localhost`},
	Reset: []string{`CREATE OR REPLACE DATABASE locksim CHARACTER SET utf8mb4`},
	Evict: `KILL USER locksim`,
	Flush: `FLUSH ENGINE LOGS`,
	Clock: `SELECT UNIX_TIMESTAMP(SYSDATE())`,
	Sleep: `DO SLEEP(%d)`,

	SessionAdvice: "To mend that, have MariaDB end an idle session within a TTL. For 20 s, set wait_timeout=20 in the DSN. " +
		"Even a healthy holder that sends nothing for that long then loses the lock, and is not told. " +
		"A short tcp_keepalive_time spares such a holder, but only the server's administrator can set it.",
	TransactionAdvice: "To mend that, have MariaDB end an idle transaction within a TTL. For 20 s, set " +
		"idle_transaction_timeout=20, in the DSN or on the server.",

	SessionID:    connectionID,
	IsDisconnect: func(b []byte) bool { return bytes.HasSuffix(b, comQuit) },

	NewFilter:  newFilter,
	NewDecoder: newDecoder,
	Observe:    observe,
	Script:     script,
}

var comQuit = []byte{1, 0, 0, 0, commandQuit}

var versionPattern = regexp.MustCompile(`Ver ([\d.]+)-MariaDB`)

func release(version string) (string, error) {
	match := versionPattern.FindStringSubmatch(version)
	if match == nil {
		return "", fmt.Errorf("is not MariaDB: its version is %q", version)
	}
	return "mariadb " + match[1], nil
}

// storage returns the options that the installer and the server must share.
func storage(dir *process.Dir) []string {
	return []string{
		"--no-defaults", "--datadir=" + dir.Path(sqlserver.DataFolder),
		"--innodb-log-file-size=8M", "--innodb-buffer-pool-size=32M", "--innodb-use-native-aio=0",
		// A commit still reaches the kernel, so it outlives a killed server.
		"--innodb-flush-log-at-trx-commit=2", "--loose-innodb-flush-method=nosync", "--loose-debug-no-sync",
		"--innodb-doublewrite=0",
	}
}

func installDB(program string, dir *process.Dir) (process.Command, error) {
	program, err := filepath.EvalSymlinks(program)
	if err != nil {
		return process.Command{}, err
	}
	base := filepath.Dir(filepath.Dir(program))
	for _, folder := range []string{"bin", "scripts"} {
		script, err := exec.LookPath(filepath.Join(base, folder, "mariadb-install-db"))
		if err == nil {
			args := append(storage(dir), "--basedir="+base,
				"--auth-root-authentication-method=normal", "--skip-name-resolve", "--skip-test-db")
			return process.Command{Path: script, Args: args}, nil
		}
	}
	return process.Command{}, fmt.Errorf("%s has no mariadb-install-db", base)
}

func command(program string, dir *process.Dir) process.Command {
	return process.Command{Path: program, Args: append(storage(dir),
		"--skip-networking", "--socket="+dir.Path(socket), "--pid-file="+dir.Path("mysql.pid"),
		"--max-connections=300", "--log-warnings=1",
		// A connection's thread must end with it, which is how its locks are seen to go.
		"--thread-cache-size=0",
		// These work at moments of their own, and hold locks on tables meanwhile.
		"--innodb-stats-persistent=0", "--innodb-buffer-pool-load-at-startup=0", "--innodb-purge-threads=1",
		// It lists the named locks, for a trace. The server starts without it too.
		"--plugin-load-add=metadata_lock_info",
		// A step of the clock is no sign that the server has hung.
		"--innodb-fatal-semaphore-wait-threshold=4294967295",
		"--loose-innodb-file-per-table=0", "--key-buffer-size=1M", "--aria-pagecache-buffer-size=8M",
	)}
}

// connectionID reads the server's greeting: a packet's header, the protocol's
// version, the server's version and then the id.
func connectionID(output []byte) (int64, bool) {
	const header, protocol = 4, 10
	if len(output) <= header || output[header] != protocol {
		return 0, false
	}
	_, rest, _ := bytes.Cut(output[header:], []byte{0})
	if len(rest) < 4 {
		return 0, false
	}
	return int64(binary.LittleEndian.Uint32(rest)), true
}
