package mysql

import (
	_ "embed"
	"fmt"
	"os/exec"
	"path/filepath"
	"slices"

	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/sim/servers/internal/sqlserver"
	"github.com/locksim/locksim/sim/servers/internal/sqltext"
)

//go:embed shim/mariadbd.c
var mariaDBShim string

var mariaDB = flavour{
	authPlugin:  "mysql_native_password",
	noTimeLimit: "max_statement_time = 0",
	// It lists only the locks that have been granted. A named lock has its name in place of a schema's.
	selectMetadataLocks: `SELECT thread_id, lock_type, lock_mode, IF(lock_type = 'Table metadata lock', table_name, table_schema), 'GRANTED'
		FROM information_schema.metadata_lock_info`,
	selectTables: `SHOW FULL TABLES`,
	busy: refusal{
		number: 1969, state: "70100", message: "Query execution was interrupted (max_statement_time exceeded)",
		strikes: (*sqltext.Statement).DoesWork,
	},
}.complete(sqlserver.Product{
	Users:   []string{"mysql"},
	Install: installMariaDB,
	Command: mariaDBCommand,
	Shim:    mariaDBShim,
	Reset:   []string{`CREATE OR REPLACE DATABASE locksim`},
	Evict:   `KILL USER locksim`,
})

// mariaDBStorage returns the options that the installer and the server must share, after the one that names the option file.
func mariaDBStorage(dir *process.Dir, defaults string) []string {
	return append(storage(dir, defaults), "--innodb-log-file-size=8M", "--loose-debug-no-sync")
}

func installMariaDB(program string, dir *process.Dir) (process.Command, error) {
	program, err := filepath.EvalSymlinks(program)
	if err != nil {
		return process.Command{}, err
	}
	base := filepath.Dir(filepath.Dir(program))
	for _, folder := range []string{"bin", "scripts"} {
		script, err := exec.LookPath(filepath.Join(base, folder, "mariadb-install-db"))
		if err == nil {
			args := append(mariaDBStorage(dir, "--no-defaults"), "--basedir="+base,
				"--auth-root-authentication-method=normal", "--skip-name-resolve", "--skip-test-db")
			return process.Command{Path: script, Args: args}, nil
		}
	}
	return process.Command{}, fmt.Errorf("%s has no mariadb-install-db", base)
}

func mariaDBCommand(program string, dir *process.Dir) process.Command {
	return process.Command{Path: program, Args: slices.Concat(mariaDBStorage(dir, defaultsFile(dir)), serving(dir), []string{
		"--log-warnings=1", "--aria-pagecache-buffer-size=8M",
		// It lists the named locks, for a trace. The server starts without it too.
		"--plugin-load-add=metadata_lock_info",
		// A step of the clock is no sign that the server has hung.
		"--innodb-fatal-semaphore-wait-threshold=4294967295",
	})}
}
