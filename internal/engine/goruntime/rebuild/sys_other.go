//go:build !linux && !darwin

package rebuild

import "errors"

const supported = false

func inspect(int) (process, error)   { return process{}, errors.ErrUnsupported }
func debugged() bool                 { return false }
func image(executable string) string { return executable }
func isPrivate(string) bool          { return false }
