// Package lockname tells by its name whether a package, a file, a type or a function is about locks.
package lockname

import "regexp"

// Pattern matches "Unlock", "redislock" and "Locker", and not "clock", "block", "deadlock" or "flushLocked".
var Pattern = regexp.MustCompile(`(?i)(^|[^bcd]|[^a]d)lock($|[^e]|er)|mutex|election|concurrency`)
