// Package seeds carries the saved seeds in this folder into simrun, so that its
// matrix never says ok where one of them breaks a lock.
package seeds

import "embed"

// Files has every saved seed.
//
//go:embed *.yaml
var Files embed.FS
