package client

import (
	"slices"
	"strings"
)

// javaOptions stop a JVM's periodic threads, each of whose timers would cost a step, and let the helper package reach
// descriptor 3 and seed the generators. With one processor a JVM takes the serial collector, and sizes its pools alike on every machine.
var javaOptions = strings.Join([]string{
	"-XX:+IgnoreUnrecognizedVMOptions", "-XX:ActiveProcessorCount=1", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData",
	"-XX:+UnlockDiagnosticVMOptions", "-XX:GuaranteedSafepointInterval=0", "-XX:AsyncDeflationInterval=0",
	"-XX:GuaranteedAsyncDeflationInterval=0",
	"--add-opens=java.base/java.io=ALL-UNNAMED", "--add-opens=java.base/java.lang=ALL-UNNAMED",
	"--add-opens=java.base/java.util=ALL-UNNAMED", "--add-opens=java.base/java.util.concurrent=ALL-UNNAMED",
}, " ")

// javaNotice starts the line in which a JVM repeats those options.
const javaNotice = "Picked up JAVA_TOOL_OPTIONS:"

// environment returns the user's, with the settings in ours in its place. It has no proxy, which a client could not reach.
func environment(users []string, ours ...string) []string {
	ours = append(ours, "JAVA_TOOL_OPTIONS="+javaOptions, "PYTHONHASHSEED=0", "PYTHONUNBUFFERED=1", "TZ=UTC")
	var kept []string
	for _, setting := range users {
		name, value, _ := strings.Cut(setting, "=")
		i := slices.IndexFunc(ours, func(s string) bool { return strings.HasPrefix(s, name+"=") })
		switch {
		case i >= 0 && (name == "JAVA_TOOL_OPTIONS" || name == "LD_PRELOAD"): // these are lists
			ours[i] += " " + value
		case i < 0 && !strings.HasSuffix(strings.ToLower(name), "_proxy"):
			kept = append(kept, setting)
		}
	}
	return append(ours, kept...)
}
