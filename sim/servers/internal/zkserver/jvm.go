package zkserver

import (
	"errors"

	"github.com/locksim/locksim/internal/process"
)

// logback sets up the logger in Apache's releases, which would otherwise write a line for every packet.
const logback = `<configuration>
  <appender name="log" class="ch.qos.logback.core.ConsoleAppender">
    <target>System.err</target>
    <encoder><pattern>%level %logger{0}: %msg%n</pattern></encoder>
  </appender>
  <root level="${locksim.level}"><appender-ref ref="log"/></root>
</configuration>
`

// newDir makes a folder with the files that javaOptions names.
func newDir() (*process.Dir, error) {
	dir, err := process.NewDir()
	if err != nil {
		return nil, err
	}
	err = errors.Join(dir.WriteFile("logback.xml", []byte(logback)), dir.WriteFile("hosts", []byte("127.0.0.1 localhost\n")))
	if err != nil {
		return nil, errors.Join(err, dir.Remove())
	}
	return dir, nil
}

// javaOptions make a JVM that starts quickly, asks no name server, and writes
// only in dir and to its standard error.
func javaOptions(dir *process.Dir, logLevel string) []string {
	return []string{
		"-Xmx256m", "-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-XX:+ExitOnOutOfMemoryError",
		"-Xlog:disable", "-XX:+DisplayVMOutputToStderr",
		"-Djava.io.tmpdir=" + dir.Path(),
		"-Djava.net.preferIPv4Stack=true",
		"-Djdk.net.hosts.file=" + dir.Path("hosts"),
		"-Dlogback.configurationFile=" + dir.Path("logback.xml"),
		"-Dlocksim.level=" + logLevel,
		"-Dorg.slf4j.simpleLogger.defaultLogLevel=" + logLevel,
		"-Dzookeeper.jmx.log4j.disable=true",
		"-Dzookeeper.admin.enableServer=false",
		"-Dzookeeper.extendedTypesEnabled=true",
		// By default a member that finds no leader backs off for up to a minute.
		"-Dzookeeper.fastleader.maxNotificationInterval=400",
		// Processes are killed but the machine is not, so a write is as good as an fsync.
		"-Dzookeeper.forceSync=no",
		"-Dzookeeper.preAllocSize=64",
	}
}
