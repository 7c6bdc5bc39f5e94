//go:build !unix

package pool

import "os"

func input() *os.File { return os.Stdin }
