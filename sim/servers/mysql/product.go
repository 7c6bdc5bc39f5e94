package mysql

import (
	"bytes"
	"cmp"
	"encoding/binary"
	"fmt"
	"regexp"
	"strconv"

	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/sim/servers/internal/sqlserver"
)

const (
	serverName = "mysql"
	clientUser = "locksim"
	database   = "locksim"
	socket     = "mysql.sock"
)

var family = sqlserver.Family{
	Program: process.Program{
		Server: serverName,
		Name:   "mariadbd",
		Others: []string{"mysqld"},
		Env:    "LOCKSIM_MYSQL",
		Places: []string{
			"/usr/sbin", "/usr/libexec", "/usr/local/mysql/bin",
			"/opt/homebrew/opt/mariadb*/bin", "/usr/local/opt/mariadb*/bin", "/opt/homebrew/opt/mysql*/bin", "/usr/local/opt/mysql*/bin",
		},
		Install: "sudo apt-get install mariadb-server, or point LOCKSIM_MYSQL at conda-forge's mysql-server",
	},
	Identify:     identify,
	ReadSettings: readSettings,
	SettingsFile: optionFile,

	SessionAdvice: "To mend that, have the server end an idle session within a TTL. For 20 s, set wait_timeout=20, in the DSN or on the server. " +
		"Even a healthy holder that sends nothing for that long then loses the lock, and is not told. " +
		"A short keep-alive time for TCP spares such a holder, but only the server's administrator can set it.",
	TransactionAdvice: "To mend that, have the server end an idle transaction within a TTL. For 20 s, set idle_transaction_timeout=20 on MariaDB, " +
		"in the DSN or on the server. MySQL has only wait_timeout=20, which ends every idle session.",

	NewDecoder: newDecoder,
}

// A flavour is what MySQL and MariaDB each say in their own way.
type flavour struct {
	authPlugin string // root's
	// noTimeLimit is the assignment that lets a statement run for any time.
	noTimeLimit string
	// selectMetadataLocks lists each lock's session, kind, mode and name, in MariaDB's words, and whether it is GRANTED.
	selectMetadataLocks string
	// selectTables lists each table's name and type.
	selectTables string
	busy         refusal
}

// complete adds to a product what both have in common.
func (f flavour) complete(p sqlserver.Product) *sqlserver.Product {
	p.Socket, p.Calibrates = socket, true
	// A user with no global privilege can change nothing that Reset does not undo.
	p.Setup = append(p.Setup, `CREATE USER locksim@localhost`, `GRANT ALL ON locksim.* TO locksim@localhost`)
	p.Flush, p.Clock, p.Sleep = `FLUSH ENGINE LOGS`, `SELECT UNIX_TIMESTAMP(SYSDATE())`, `DO SLEEP(%d)`
	p.SessionID, p.IsDisconnect = connectionID, func(b []byte) bool { return bytes.HasSuffix(b, comQuit) }
	p.Admin, p.NewFilter, p.Observe, p.Script = f.admin, f.newFilter, f.observe, f.script
	return &p
}

var comQuit = []byte{1, 0, 0, 0, commandQuit}

var versionPattern = regexp.MustCompile(`Ver ((\d+)\.(\d+)\.\d+)(\S*-MariaDB)?`)

func identify(version string) (*sqlserver.Product, string, error) {
	const oldestMajor, oldestMinor = 8, 4
	match := versionPattern.FindStringSubmatch(version)
	if match == nil {
		return nil, "", fmt.Errorf("is neither MySQL nor MariaDB: its version is %q", version)
	}
	if match[4] != "" {
		return mariaDB, "mariadb " + match[1], nil
	}
	major, _ := strconv.Atoi(match[2])
	minor, _ := strconv.Atoi(match[3])
	if cmp.Or(major-oldestMajor, minor-oldestMinor) < 0 {
		return nil, "", fmt.Errorf("is MySQL %s, and locksim needs %d.%d or later", match[1], oldestMajor, oldestMinor)
	}
	return oracle, "mysql " + match[1], nil
}

func defaultsFile(dir *process.Dir) string {
	return "--defaults-file=" + dir.Path(sqlserver.SettingsFile)
}

// storage returns the options of both products' installers and servers. defaults says which option file is read, and must come first.
func storage(dir *process.Dir, defaults string) []string {
	return []string{
		defaults, "--datadir=" + dir.Path(sqlserver.DataFolder), "--innodb-buffer-pool-size=32M", "--innodb-use-native-aio=0",
		// A commit still reaches the kernel, so it outlives a killed server.
		"--innodb-flush-log-at-trx-commit=2", "--loose-innodb-flush-method=nosync", "--innodb-doublewrite=0",
	}
}

// serving returns the further options of both products' servers.
func serving(dir *process.Dir) []string {
	return []string{
		"--skip-networking", "--socket=" + dir.Path(socket), "--pid-file=" + dir.Path("mysql.pid"), "--max-connections=300",
		// A connection's thread must end with it, which is how its locks are seen to go.
		"--thread-cache-size=0",
		// These work at moments of their own, and hold locks on tables meanwhile.
		"--innodb-stats-persistent=0", "--innodb-buffer-pool-load-at-startup=0", "--innodb-purge-threads=1",
		"--loose-innodb-file-per-table=0", "--key-buffer-size=1M",
	}
}

// connectionID reads the server's greeting: a packet's header, the protocol's
// version, the server's version and then the id.
func connectionID(output []byte) (int64, bool) {
	if len(output) <= headerSize || output[headerSize] != greetingMark {
		return 0, false
	}
	_, rest, _ := bytes.Cut(output[headerSize:], []byte{0})
	if len(rest) < 4 {
		return 0, false
	}
	return int64(binary.LittleEndian.Uint32(rest)), true
}
