package mysql

import (
	_ "embed"
	"os"
	"slices"

	"github.com/locksim/locksim/internal/process"
	"github.com/locksim/locksim/sim/servers/internal/sqlserver"
	"github.com/locksim/locksim/sim/servers/internal/sqltext"
)

//go:embed shim/mysqld.c
var oracleShim string

// oracle is MySQL itself. It has no Users, since conda-forge's is usually in a home folder that no other user can enter.
var oracle = flavour{
	authPlugin:  "caching_sha2_password",
	noTimeLimit: "max_execution_time = 0",
	selectMetadataLocks: `SELECT processlist_id, IF(object_type = 'TABLE', 'Table metadata lock', 'User lock'),
			CONCAT('MDL_', lock_type), object_name, lock_status
		FROM performance_schema.metadata_locks JOIN performance_schema.threads ON thread_id = owner_thread_id
		WHERE processlist_user = 'locksim' AND (object_type = 'USER LEVEL LOCK' OR object_type = 'TABLE' AND object_schema = 'locksim')
		ORDER BY 1, 4, 3`,
	// SHOW TABLES would wait for a lock on the database.
	selectTables: `SELECT table_name, table_type FROM information_schema.tables WHERE table_schema = 'locksim' ORDER BY 1`,
	// max_execution_time ends only a SELECT, so this is the error of KILL QUERY.
	busy: refusal{number: 1317, state: "70100", message: "Query execution was interrupted", strikes: (*sqltext.Statement).DoesWork},
}.complete(sqlserver.Product{
	Install:              installOracle,
	Command:              oracleCommand,
	Shim:                 oracleShim,
	NeedsBackgroundTimer: true,
	Setup:                []string{createEvict},
	Reset: []string{
		`DROP DATABASE IF EXISTS locksim`, `CREATE DATABASE locksim`,
		// Purge runs on real time, and moves the locks of the rows that it removes. A snapshot keeps it from the rows of the case.
		`START TRANSACTION WITH CONSISTENT SNAPSHOT`,
	},
	Evict: `CALL sys.locksim_evict()`,
})

// createEvict makes up for KILL USER, which MySQL lacks. Error 1094 is for a session that has just ended.
const createEvict = `CREATE PROCEDURE sys.locksim_evict() BEGIN
	DECLARE victim BIGINT;
	DECLARE CONTINUE HANDLER FOR 1094 BEGIN END;
	REPEAT
		SET victim = (SELECT MIN(processlist_id) FROM performance_schema.threads WHERE processlist_user = 'locksim');
		IF victim IS NOT NULL THEN KILL victim; END IF;
	UNTIL victim IS NULL END REPEAT;
END`

// oracleStorage returns the options that the installer and the server must share, after the one that names the option file.
func oracleStorage(dir *process.Dir, defaults string) []string {
	options := append(storage(dir, defaults),
		"--innodb-redo-log-capacity=16M", "--innodb-log-buffer-size=4M", "--skip-log-bin", "--mysqlx=OFF", "--secure-file-priv=NULL",
		"--tls-version=", "--auto-generate-certs=0", "--caching-sha2-password-auto-generate-rsa-keys=0", "--loose-sha256-password-auto-generate-rsa-keys=0",
	)
	if os.Geteuid() == 0 {
		return append(options, "--user=root")
	}
	return options
}

func installOracle(program string, dir *process.Dir) (process.Command, error) {
	return process.Command{Path: program, Args: append(oracleStorage(dir, "--no-defaults"), "--initialize-insecure")}, nil
}

func oracleCommand(program string, dir *process.Dir) process.Command {
	return process.Command{Path: program, Args: slices.Concat(oracleStorage(dir, defaultsFile(dir)), serving(dir), []string{
		"--event-scheduler=DISABLED",
		// No thread but a connection's own may do work that a client waits for.
		"--innodb-log-writer-threads=OFF", "--innodb-parallel-read-threads=1", "--innodb-ddl-threads=1",
		// The barrier looks at every thread, and they all share one processor.
		"--innodb-read-io-threads=1", "--innodb-write-io-threads=1", "--innodb-spin-wait-delay=0",
		// Of the performance schema only the locks are read. The rest is slow to set up at each restart.
		"--performance-schema-instrument=%=OFF", "--performance-schema-instrument=wait/lock/metadata/sql/mdl=ON",
		"--performance-schema-digests-size=0", "--performance-schema-error-size=0",
		"--performance-schema-accounts-size=0", "--performance-schema-hosts-size=0", "--performance-schema-users-size=0",
		"--performance-schema-events-statements-history-size=0", "--performance-schema-events-statements-history-long-size=0",
	})}
}
